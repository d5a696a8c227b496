"""Lists, deques, dicts, sets, dataclasses and C pointers. `runtime/layouts.py` says how they lie in memory."""
