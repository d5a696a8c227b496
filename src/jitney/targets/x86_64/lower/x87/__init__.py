"""`x86_fp80`, in the registers of the x87 unit.

Those registers form a ring with a moving top, not a true stack: a result may be stored into any of them, empty
or not. So the allocator treats st(0) to st(5) as six ordinary registers, and each operation leaves the top
where it was:

    c = a - b    becomes    fld a; fsub st, b; fstp c

No register survives a call, so it does not matter that a callee leaves the top elsewhere. A result is in the
new st(0), like any other that comes in a fixed register. The ABI asks only that the others be marked empty
when control leaves the function.

`operations` legalizes, `rules` selects, and `stack` writes the pushes and pops.
"""
