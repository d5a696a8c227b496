"""Object files: ELF, Mach-O, COFF and archives, behind one model."""
