"""LLVM IR to jitney's IR.

`text/` and `bitcode/` each decode one encoding. What the decoded things mean is the same for both, and is
in the files beside this one. Errors raised there carry no place: the decoder that called adds it.
"""
