"""What compiled Python needs while it runs. Lowering reaches it through `interface.py`."""
