"""The optimizer. `pipeline.py` lists its passes and `driver.py` runs them."""
