"""Vectors, cut into operations on whole registers.

`operations`, `masks` and `scattered` are the stages, one for each kind of vector. `registers` says what a
target is then asked for, and `known` helps its rules to answer.
"""
