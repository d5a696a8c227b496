"""Listings of object files, in the format of llvm-objdump."""
