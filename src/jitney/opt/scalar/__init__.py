"""Passes and analyses over SSA values and memory."""
