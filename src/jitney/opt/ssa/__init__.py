"""Building SSA form, and mending it after blocks are copied."""
