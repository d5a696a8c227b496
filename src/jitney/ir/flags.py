"""The bits of `Value.flags`."""

# Arithmetic
NSW = 1 << 0
NUW = 1 << 1
EXACT = 1 << 2
DISJOINT = 1 << 3  # or: the operands share no bit
NON_NEGATIVE = 1 << 4  # the operand of zext, uitofp or an index check; or a load, call or parameter
INBOUNDS = 1 << 5

# Fast math
NO_NANS = 1 << 6
NO_INFINITIES = 1 << 7
NO_SIGNED_ZEROS = 1 << 8
RECIPROCAL = 1 << 9
CONTRACT = 1 << 10
APPROXIMATE = 1 << 11
REASSOCIATE = 1 << 12
FAST = NO_NANS | NO_INFINITIES | NO_SIGNED_ZEROS | RECIPROCAL | CONTRACT | APPROXIMATE | REASSOCIATE

# Memory
VOLATILE = 1 << 13  # every atomic load and store has it too, so one test finds all that must stay put
INVARIANT = 1 << 14  # load: nothing writes there while the function runs
DEREFERENCEABLE = 1 << 15  # load: may run early, as soon as its address is known

# Pointer parameters and results
NOALIAS = 1 << 16  # on a call or function: the result is a fresh allocation
NONNULL = 1 << 17
NOCAPTURE = 1 << 18

# Calls, intrinsics and functions. Value.call_flags joins those of a call and its callee.
READ_ONLY = 1 << 19  # also on pointer parameters
NO_MEMORY = 1 << 20  # neither reads nor writes
ARGUMENT_MEMORY = 1 << 21  # touches only what its pointer arguments point to
NO_UNWIND = 1 << 22
WILL_RETURN = 1 << 23
NO_RETURN = 1 << 24
RETURNS_TWICE = 1 << 25
COLD = 1 << 26
NO_INLINE = 1 << 27
ALWAYS_INLINE = 1 << 28
TAIL = 1 << 29  # the callee does not use the caller's stack slots
MUST_TAIL = 1 << 30
WINDOWS = 1 << 31  # `win64cc`: the calling convention of x86-64 COFF objects
