import ctypes

import jitney

code = bytes.fromhex("8d 04 37 c3")  # x86-64: lea eax, [rdi + rsi]; ret
memory = jitney.MemoryManager()
address = memory.allocate_code(len(code), 16, ".text")
memory.write(address, code)
memory.finalize()
add = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_int)(address)
print(add(4, 5))
