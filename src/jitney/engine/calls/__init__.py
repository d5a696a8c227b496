"""Calls between Python and native code. `gate.py` explains how one works."""
