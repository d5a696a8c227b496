"""Fuzzers that start from IR, with the strict interpreter as their oracle."""
