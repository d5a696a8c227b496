"""The reader of `.bc` files. The numbers of blocks and records are those of `LLVMBitCodes.h`."""
