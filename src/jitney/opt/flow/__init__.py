"""Passes that change or weigh the flow graph."""
