"""The types of ELF relocation into which the readers of Mach-O and COFF translate their own."""

# By architecture, and then by the size of the field
ABSOLUTE = {"x86_64": {8: 1, 4: 10}, "aarch64": {8: 257, 4: 258}}
RELATIVE = {"x86_64": {8: 24, 4: 2}, "aarch64": {8: 260, 4: 261}}
THREAD_DESCRIPTOR = {"x86_64": 36, "aarch64": 1031}

X86_64_PC32, X86_64_PLT32, X86_64_GOTPCREL = 2, 4, 9

AARCH64_CALL26, AARCH64_PAGE, AARCH64_ADD_LOW = 283, 275, 277
AARCH64_GOT_PAGE, AARCH64_GOT_LOW, AARCH64_GOTPCREL32 = 311, 312, 315
AARCH64_ACCESS_LOW = {1: 278, 2: 284, 4: 285, 8: 286, 16: 299}  # by the size of the load or store
