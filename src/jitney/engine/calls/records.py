"""The records that native routines and Python share, as byte offsets. Every field is one 64-bit word."""

WORD = 8

# CPython's objects, as laid out from 3.11 to 3.15
OBJECT_TYPE = 8
OBJECT_SIZE = 16  # of a tuple, bytes or str
OBJECT_VALUE = 16  # of a float, complex, cell or NumPy scalar
TUPLE_ITEMS = tuple.__basicsize__
BYTES_DATA = bytes.__basicsize__ - 1
TYPE_VECTORCALL_OFFSET, TYPE_FLAGS = 56, 168
VIEW_DATA = 56  # of a memoryview
INT_TAG, INT_DIGITS = 16, 24  # the tag is a signed count of digits in 3.11, and then count << 3 | 1 - sign
STATE_PREVIOUS, STATE_NEXT = 0, 8  # a thread's state, in the list of all

# NumPy's arrays and dtypes, whose leading fields are part of its ABI
ARRAY_DATA, ARRAY_NDIM, ARRAY_SHAPE, ARRAY_STRIDES, ARRAY_DTYPE, ARRAY_FLAGS = 16, 24, 32, 40, 56, 64
C_CONTIGUOUS, F_CONTIGUOUS, ALIGNED, WRITEABLE = 0x1, 0x2, 0x100, 0x400
DTYPE_CODES = 24  # kind, type code, byte order, a spare byte, and the type number

# A gate: the Python object that native code is called through
GATE_VECTORCALL, GATE_ROWS = 16, 24

# A row of a gate, followed by its steps, and one step
ROW_SIZE, ROW_SHAPE, ROW_ENTRY, ROW_UNIT, ROW_STEPS = 0, 8, 16, 24, 32
STEP_SOURCE, STEP_OFFSET, STEP_MASK, STEP_EXPECTED, STEP_TARGET, STEP_SIZE = 0, 8, 16, 24, 32, 40

# A thread that has made a call
THREAD_CALL = 0  # its innermost call, or null
THREAD_STACK_FLOOR = 8
THREAD_POLLS = 16  # how often it has left the poll flag up for another thread
THREAD_CHUNK = 24  # the chunk of a parallel loop that it is running
THREAD_LAST_CHUNK = 32  # the address of the number of the last chunk that is still wanted, or null
THREAD_SIZE = 40

# The process. The flag has a cache line to itself, because every loop reads it.
PROCESS_POLL_FLAG = 0
PROCESS_THREAD_KEY = 64
PROCESS_MAIN_THREAD = 72
PROCESS_GIL_IN_CALL = 80  # whether the holder of the GIL is running native code
PROCESS_RECURSION_LIMIT = 88  # as last read by a thread that had the GIL
PROCESS_CLOCK_RUNS = 96
PROCESS_POOL_BUSY = 128
PROCESS_SIZE = 192

# A call in progress
CALL_BLOCKS = 0  # the first block that it owns; the same place as BLOCK_NEXT, so a call can head the list
CALL_SAVED = 8  # the thread state while it runs without the GIL; null while it has it
NOT_FROM_PYTHON = 1  # stands in CALL_SAVED if the GIL is not this call's to release
CALL_CAPTURES = 16  # the copies of the global lists, dicts and such that it uses
CALL_SITE = 24  # why it failed: a site number, then FAILURE_WORDS values
FAILURE_INTEGERS, FAILURE_FLOATS = 5, 2
FAILURE_WORDS = FAILURE_INTEGERS + FAILURE_FLOATS
CALL_HELD = CALL_SITE + WORD * (1 + FAILURE_WORDS)  # type, value and traceback of a Python exception
CALL_JUMP = CALL_HELD + 3 * WORD
CALL_SLOTS = CALL_JUMP + 320  # a jmp_buf takes 200 bytes on x86-64 and 312 on AArch64
SLOT_COUNT = 512
CALL_SIZE = CALL_SLOTS + WORD * SLOT_COUNT

# Slots that the gate fills in before it tries the rows
SLOT_ARGUMENTS, SLOT_KEYWORDS, SLOT_ZERO, SLOT_SCRATCH, FIRST_FREE_SLOT = 0, 1, 2, 3, 4

# Site numbers that belong to no place in the source
HELD = -1  # a Python exception is in CALL_HELD
NO_ERROR = -2
DECLINED = -3  # an argument does not fit after all, so the call takes the slow path

# The header that lies before the data of a block
BLOCK_NEXT, BLOCK_PREVIOUS, BLOCK_BASE, BLOCK_COUNT, BLOCK_FINALIZER, BLOCK_HOLDER = 0, 8, 16, 24, 32, 40
BLOCK_HEADER = 48
BLOCK_ALIGNMENT = 64
IMMORTAL = 1 << 60  # the count of a block that Python owns
BORROWED = 1  # an owner with this bit is the address of a Python object, not a block

MOST_CHUNKS = 256  # of a parallel loop
