"""The types of ELF relocation into which the readers of x86-64 Mach-O and COFF translate their own."""

ABSOLUTE = {8: 1, 4: 10}  # R_X86_64_64 and R_X86_64_32, by size
RELATIVE = {8: 24, 4: 2}  # R_X86_64_PC64 and R_X86_64_PC32
RELATIVE_32 = RELATIVE[4]
CALL = 4  # R_X86_64_PLT32
SLOT_RELATIVE = 9  # R_X86_64_GOTPCREL
THREAD_MODULE, THREAD_BLOCK_OFFSET = 16, 17  # R_X86_64_DTPMOD64 and R_X86_64_DTPOFF64
