"""Routines for arrays and containers. `registry.py` explains how to write one, and loads them on first use."""

# For each module of Python and each family of types, the modules that have its keys: "library.sorting ..."
FAMILIES: dict[str, str] = {}
