"""Passes that reshape single operations and locals: struct promotion, rewrite rules, shared throws."""
