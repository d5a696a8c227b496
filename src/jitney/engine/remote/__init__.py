"""Run compiled code in a child process. The compiler and the linker stay in the parent."""
