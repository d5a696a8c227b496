"""Lets C++ that was compiled with the headers of GCC 13 or later use `std::cout` with an older libstdc++.

The older headers gave each file an `ios_base::Init` object, which sets the streams up and flushes them at the
end. The newer ones leave that to the library, and only name a marker symbol, so with an older library the first
output would crash. A module that names the marker gets the object back, which any version of the library allows.
"""

from __future__ import annotations

from jitney.ir.attributes import Signature
from jitney.ir.builder import Builder
from jitney.ir.module import Function, Module
from jitney.ir.types import I8, PTR, VOID

MARKER = "_ZSt21ios_base_library_initv"
_FIRST = 100  # programs' own priorities begin at 101


def add_stream_initializer(module: Module) -> None:
    for method, table in (
        ("_ZNSt8ios_base4InitC1Ev", module.constructors),
        ("_ZNSt8ios_base4InitD1Ev", module.destructors),
    ):
        name = f"{method}.call"
        if name not in module.globals:  # as it is in a module that jitney printed
            signature = Signature(VOID, [PTR])
            callee = module.globals.setdefault(method, module.outside_function(method, signature))
            caller = module.add(Function(module, name, Signature(VOID, []), "internal"))
            build = Builder(caller.add_block())
            build.call(callee, [build.alloca(I8)], signature)
            build.ret()
            table.append((_FIRST, caller))
