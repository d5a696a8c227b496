"""What compiled Python needs while it runs.

interface, captures            the services that lowering may emit
typeof, passing, crossing      how Python's objects get in and out, with `leaves` and `layouts`
entry, boxing, conversion      the function that a gate calls
unit, symbols, actions         linked code, the names that it needs, and what it asks Python to do
native/                        the routines in machine code: memory, polls, the pool of threads
"""
