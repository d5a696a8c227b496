"""AArch64 under the AAPCS64 ABI."""
