"""The opcode table. Each comment gives the operands (`args`) and what `aux` holds.

An operation means what LLVM's of the same name means, and works lane by lane on vectors. The records
that `aux` refers to are in `attributes.py`. `aux` is never changed in place, so copies may share it.
"""

from __future__ import annotations


class Op:
    __slots__ = ("name", "pure", "safe", "commutes", "reads", "writes", "fails", "ends_block", "removable")

    def __init__(self, name: str, traits: str = "") -> None:
        words = traits.split()
        self.name = name
        self.safe = "safe" in words  # pure, and may also run where it was not asked for
        self.pure = self.safe or "pure" in words  # the result depends on the operands alone
        self.commutes = "commutes" in words  # in its first two operands
        self.reads = "reads" in words  # memory
        self.writes = "writes" in words  # memory, or has some other effect
        self.fails = "fails" in words  # may leave the function through a handler
        self.ends_block = "ends" in words
        self.removable = self.pure or "removable" in words  # when unused; see Value.has_effect

    def __repr__(self) -> str:
        return self.name


# Values that stand in no block's list
CONST = Op("const")  # aux: the bits as an unsigned int (floats too); nested tuples of them for other types
UNDEF = Op("undef")  # undef and poison alike
GLOBAL = Op("global")  # the address of a module.Global
PARAM = Op("param")  # aux: its position

DEAD = Op("dead")  # an erased instruction, until Function.sweep drops it
PHI = Op("phi", "removable")  # one operand for each of block.preds, in that order

# Integers
ADD = Op("add", "safe commutes")
SUB = Op("sub", "safe")
MUL = Op("mul", "safe commutes")
UDIV = Op("udiv", "pure")
SDIV = Op("sdiv", "pure")
UREM = Op("urem", "pure")
SREM = Op("srem", "pure")
FLOOR_DIV = Op("jitney.floor_div", "pure")  # signed, rounds down; undefined where sdiv is
FLOOR_MOD = Op("jitney.floor_mod", "pure")  # signed, takes the divisor's sign; undefined where srem is
UMUL_HIGH = Op("jitney.umul_high", "safe commutes")  # the upper half of the double-width product
SMUL_HIGH = Op("jitney.smul_high", "safe commutes")
AND = Op("and", "safe commutes")
OR = Op("or", "safe commutes")
XOR = Op("xor", "safe commutes")
SHL = Op("shl", "safe")
LSHR = Op("lshr", "safe")
ASHR = Op("ashr", "safe")
FSHL = Op("llvm.fshl", "safe")  # high, low, amount
FSHR = Op("llvm.fshr", "safe")
SMIN = Op("llvm.smin", "safe commutes")
SMAX = Op("llvm.smax", "safe commutes")
UMIN = Op("llvm.umin", "safe commutes")
UMAX = Op("llvm.umax", "safe commutes")
ABS = Op("llvm.abs", "safe")  # one operand; the lowest value gives itself
CTPOP = Op("llvm.ctpop", "safe")
CTLZ = Op("llvm.ctlz", "safe")  # one operand; zero gives the width
CTTZ = Op("llvm.cttz", "safe")
BSWAP = Op("llvm.bswap", "safe")
BITREVERSE = Op("llvm.bitreverse", "safe")
SADD_SAT = Op("llvm.sadd.sat", "safe commutes")
UADD_SAT = Op("llvm.uadd.sat", "safe commutes")
SSUB_SAT = Op("llvm.ssub.sat", "safe")
USUB_SAT = Op("llvm.usub.sat", "safe")
# The i1 half of llvm.*.with.overflow. The other half is a plain add, sub or mul.
SADD_OVERFLOWS = Op("llvm.sadd.with.overflow", "safe commutes")
UADD_OVERFLOWS = Op("llvm.uadd.with.overflow", "safe commutes")
SSUB_OVERFLOWS = Op("llvm.ssub.with.overflow", "safe")
USUB_OVERFLOWS = Op("llvm.usub.with.overflow", "safe")
SMUL_OVERFLOWS = Op("llvm.smul.with.overflow", "safe commutes")
UMUL_OVERFLOWS = Op("llvm.umul.with.overflow", "safe commutes")

# Floats
FADD = Op("fadd", "safe commutes")
FSUB = Op("fsub", "safe")
FMUL = Op("fmul", "safe commutes")
FDIV = Op("fdiv", "safe")
FREM = Op("frem", "safe")
FNEG = Op("fneg", "safe")
FABS = Op("llvm.fabs", "safe")
SQRT = Op("llvm.sqrt", "safe")
COPYSIGN = Op("llvm.copysign", "safe")
FMA = Op("llvm.fma", "safe commutes")
FMULADD = Op("llvm.fmuladd", "safe commutes")  # fused exactly when Machine.has_fma
FLOOR = Op("llvm.floor", "safe")
CEIL = Op("llvm.ceil", "safe")
FTRUNC = Op("llvm.trunc", "safe")
RINT = Op("llvm.rint", "safe")  # also nearbyint and roundeven
ROUND = Op("llvm.round", "safe")
MINNUM = Op("llvm.minnum", "safe")
MAXNUM = Op("llvm.maxnum", "safe")
MINIMUM = Op("llvm.minimum", "safe commutes")
MAXIMUM = Op("llvm.maximum", "safe commutes")
# aux: the C library's name for double ("sin", "pow", "ldexp"), or "powi". The last two take an i32 exponent
MATH = Op("math", "safe")

# Comparisons and choice
ICMP = Op("icmp", "safe")  # aux: "eq", "slt", ...; integers or pointers
FCMP = Op("fcmp", "safe")  # aux: "oeq", "ult", ...
SELECT = Op("select", "safe")  # condition, if true, if false
FREEZE = Op("freeze", "safe")

# Conversions
TRUNC = Op("trunc", "safe")
ZEXT = Op("zext", "safe")
SEXT = Op("sext", "safe")
FPTRUNC = Op("fptrunc", "safe")
FPEXT = Op("fpext", "safe")
FPTOSI = Op("fptosi", "safe")
FPTOUI = Op("fptoui", "safe")
FPTOSI_SAT = Op("llvm.fptosi.sat", "safe")
FPTOUI_SAT = Op("llvm.fptoui.sat", "safe")
SITOFP = Op("sitofp", "safe")
UITOFP = Op("uitofp", "safe")
PTRTOINT = Op("ptrtoint", "safe")  # always to i64
INTTOPTR = Op("inttoptr", "safe")  # always from i64
BITCAST = Op("bitcast", "safe")

# Aggregates and vectors
EXTRACT_VALUE = Op("extractvalue", "safe")  # aggregate; aux: one index
INSERT_VALUE = Op("insertvalue", "safe")  # aggregate, member; aux: one index
EXTRACT_LANE = Op("extractelement", "safe")  # vector, index
INSERT_LANE = Op("insertelement", "safe")  # vector, scalar, index
SHUFFLE = Op("shufflevector", "safe")  # two vectors; aux: a tuple of lane numbers, -1 for any
SPLAT = Op("splat", "safe")  # the scalar to put in every lane
REDUCE = Op("llvm.vector.reduce", "safe")  # vector, or start and vector for FADD and FMUL; aux: the Op

# Memory
PTR_ADD = Op("ptradd", "safe")  # pointer, i64 byte offset: all that is left of getelementptr
ALLOCA = Op("alloca", "removable")  # i64 size in bytes; aux: alignment. Fixed if constant, in the entry block
LOAD = Op("load", "reads removable")  # address; aux: Access
STORE = Op("store", "writes")  # address, value; aux: Access
MASKED_LOAD = Op("llvm.masked.load", "reads removable")  # address, mask, other lanes; aux: Access
MASKED_STORE = Op("llvm.masked.store", "writes")  # address, value, mask; aux: Access
GATHER = Op("llvm.masked.gather", "reads removable")  # addresses, mask, other lanes; aux: Access
SCATTER = Op("llvm.masked.scatter", "writes")  # addresses, value, mask; aux: Access
MEMCPY = Op("llvm.memcpy", "reads writes")  # destination, source, i64 size
MEMMOVE = Op("llvm.memmove", "reads writes")
MEMSET = Op("llvm.memset", "writes")  # destination, i8, i64 size
ATOMIC_UPDATE = Op("atomicrmw", "reads writes")  # address, value; aux: ("add" or "xchg"..., ordering)
COMPARE_EXCHANGE = Op("cmpxchg", "reads writes")  # address, expected, new; aux: ordering. Gives the old value
FENCE = Op("fence", "reads writes")  # aux: ordering
THREAD_ADDRESS = Op("llvm.threadlocal.address", "safe")  # the only user that a thread-local may have
STACK_SAVE = Op("llvm.stacksave", "reads removable")
STACK_RESTORE = Op("llvm.stackrestore", "reads writes")  # what STACK_SAVE gave
VA_START = Op("llvm.va_start", "writes")  # list
VA_COPY = Op("llvm.va_copy", "reads writes")  # destination, source
VA_ARG = Op("va_arg", "reads writes")  # list

# Calls
CALL = Op("call", "reads writes")  # callee, arguments...; aux: Signature, listing every argument
ASM = Op("asm", "reads writes")  # arguments...; aux: InlineAsm
INTRINSIC = Op("intrinsic", "reads writes")  # arguments...; aux: its full name. For those with no Op here
LANDING_PAD = Op("landingpad", "writes")  # type descriptors...; aux: Clauses. First in its block
TYPE_ID = Op("llvm.eh.typeid.for", "safe")  # type descriptor

# Managed operations. When one fails it calls its handler, a function that takes integers, pointers and
# doubles and does not return. The handler and its arguments cost nothing until then. Writes that come
# before a check have happened when it fails, and later ones have not.
CHECK = Op("jitney.check", "fails")  # i1 that must hold, handler, arguments...; aux: a word for remarks
CHECKED_ADD = Op("jitney.checked_add", "fails commutes")  # a, b, handler, arguments...; signed, i32 or i64
CHECKED_SUB = Op("jitney.checked_sub", "fails")
CHECKED_MUL = Op("jitney.checked_mul", "fails commutes")
# i64 index, length (never negative), handler, arguments... Gives the index, plus the length if it is
# negative, and fails unless that is in range. The handler gets the arguments, the index and the length.
CHECKED_INDEX = Op("jitney.checked_index", "fails")
WRAP_INDEX = Op("jitney.wrap_index", "safe")  # index, length: the same result with no check
# Address of an i32 flag, handler, arguments... If the flag is not zero, calls the handler, which may return
# an i32. Gives (i1) whether it ran and returned other than 0. It counts as leaving memory alone, and may be
# moved, or dropped in favour of false, as long as no loop runs long without one.
POLL = Op("jitney.poll", "fails")

# Terminators. A block's successors are all different.
JUMP = Op("jump", "ends")
BRANCH = Op("br", "ends")  # i1; succs: if true, if false; aux: the probability of true, or None
SWITCH = Op("switch", "ends")  # integer; succs[0] is the default; aux: {case bits: index into succs}
INDIRECT_JUMP = Op("indirectbr", "ends")  # address of a Label; its edges cannot be split or redirected
INVOKE = Op("invoke", "reads writes ends")  # as CALL; succs: normal, landing pad (that edge is not split)
RETURN = Op("ret", "ends")  # the value, if there is one
THROW = Op("jitney.throw", "reads writes ends")  # handler, arguments...: a check that always fails
RESUME = Op("resume", "reads writes ends")  # what a landing pad gave
UNREACHABLE = Op("unreachable", "ends")

# Where a managed operation has its handler among its operands
HANDLER_POSITION = {
    THROW: 0, CHECK: 1, POLL: 1, CHECKED_ADD: 2, CHECKED_SUB: 2, CHECKED_MUL: 2, CHECKED_INDEX: 2,
}  # fmt: skip


def _both_ways(pairs: str) -> dict[str, str]:
    table = dict(pair.split(":") for pair in pairs.split())
    return table | {second: first for first, second in table.items()}


# Predicates with their operands exchanged, and with the opposite result
ICMP_SWAPPED = _both_ways("eq:eq ne:ne slt:sgt sle:sge ult:ugt ule:uge")
ICMP_NEGATED = _both_ways("eq:ne slt:sge sle:sgt ult:uge ule:ugt")
FCMP_SWAPPED = _both_ways("oeq:oeq one:one ueq:ueq une:une ord:ord uno:uno olt:ogt ole:oge ult:ugt ule:uge")
FCMP_NEGATED = _both_ways("oeq:une one:ueq ord:uno olt:uge ole:ugt ogt:ule oge:ult")

# The kinds of ATOMIC_UPDATE that are one other operation
PLAIN_UPDATES = {
    "add": ADD, "sub": SUB, "and": AND, "or": OR, "xor": XOR, "usub_sat": USUB_SAT,
    "max": SMAX, "min": SMIN, "umax": UMAX, "umin": UMIN,
    "fadd": FADD, "fsub": FSUB, "fmax": MAXNUM, "fmin": MINNUM, "fmaximum": MAXIMUM, "fminimum": MINIMUM,
}  # fmt: skip
