"""An optimizing JIT compiler for Python functions and LLVM IR.

Importing this package loads nothing else: each public name is fetched from its home on first use.
`__init__.pyi` shows the same names to editors and type checkers.
"""

__version__ = "0.1.0"

_NAMES_BY_HOME = {
    "errors": "Error ParseError VerifyError CompileError LinkError",
    "frontend.llvm.reader": "parse load",
    "engine.engine": "Engine",
    "link.memory": "MemoryManager",
    "dispatch.decorator": "jit njit prange",
    "dispatch.foreign.ufuncs": "vectorize guvectorize",
    "dispatch.foreign.cfunc": "cfunc carray farray",
    "frontend.python.runtime.threads": "get_num_threads set_num_threads",
    "assembly": "assemble assemble_object disassemble asm_function",
    # Numba's names for types, so that `import jitney as numba` works
    "types": """boolean bool_ int8 int16 int32 int64 uint8 uint16 uint32 uint64 intp uintp
        intc uintc int_ float32 float64 double complex64 complex128 void optional typeof
        b1 i1 i2 i4 i8 u1 u2 u4 u8 f4 f8 c8 c16""",
}
_MODULES = ("ir", "typed", "types")
_HOMES = {name: home for home, names in _NAMES_BY_HOME.items() for name in names.split()}

__all__ = [*_HOMES, "types"]


def __getattr__(name: str) -> object:
    if name in _MODULES:
        return __import__(f"jitney.{name}", fromlist=[name])
    if name not in _HOMES:
        raise AttributeError(f"module 'jitney' has no attribute {name!r}")
    from jitney.collector import PausedCollector

    with PausedCollector():
        home = __import__(f"jitney.{_HOMES[name]}", fromlist=[name])
    value = globals()[name] = getattr(home, name)
    return value


def __dir__() -> list[str]:
    return [*_HOMES, "__version__", *_MODULES]
