"""Rewrite a function so that it holds only the types and operations that a target can select."""
