"""x86-64 under the System V ABI."""
