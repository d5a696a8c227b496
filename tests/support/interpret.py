"""Run one module in the strict interpreter, with no engine. Arguments and results are bits.

    Sandbox(module, report=print).call("main", 1, 2)

A keyword binds a declared name to a Python function of bits. An exception that it raises passes through the
program, which suits the handlers of managed operations. Other declared names come from the process.
"""

import ctypes

from jitney.engine.interpreter import memory
from jitney.engine.interpreter.machine import Interpreter
from jitney.errors import LinkError
from jitney.ir.module import Alias, Function, Label, Variable
from jitney.ir.types import integer
from jitney.link.process import find_symbol


class Sandbox:
    def __init__(self, module, *, fused=False, strict=True, **bound):
        self.module = module
        self.interpreter = Interpreter(self, fused=fused, strict=strict)
        self._buffers = []
        self._addresses = {name: id(function) for name, function in bound.items()}
        self._functions = {id(function): function for function in bound.values()}

    def call(self, name, *args):
        return self.interpreter.call(self.module.globals[name], args)

    def buffer(self, data, align=64):
        """The address of a copy of these bytes."""
        self._buffers.append(ctypes.create_string_buffer(len(data) + align))
        address = (ctypes.addressof(self._buffers[-1]) + align - 1) & -align
        memory.write(address, bytes(data))
        return address

    def read(self, name):
        """The bytes of a variable."""
        variable = self.module.globals[name]
        return memory.read(self.address(variable), variable.size)

    def function_at(self, address):
        return self._functions.get(address)

    def address(self, symbol, user=None):
        if isinstance(symbol, Label):
            return self.interpreter.label_address(symbol)
        symbol = self.module.globals.get(symbol.name, symbol)
        if isinstance(symbol, Alias):
            return self.address(symbol.target) + symbol.offset
        if symbol.name not in self._addresses:
            self._place(symbol)
        return self._addresses[symbol.name]

    def _place(self, symbol):
        if not symbol.is_defined:
            address = find_symbol(symbol.name)
            if address is None and symbol.linkage != "extern_weak":
                raise LinkError(f"{symbol.name} is not defined")
            self._addresses[symbol.name] = address or 0
        elif isinstance(symbol, Function):
            address = self._addresses[symbol.name] = self.interpreter.native_entry(symbol)
            self._functions[address] = symbol
        elif isinstance(symbol, Variable):
            start = self.buffer(symbol.data.ljust(symbol.size, b"\0"), max(symbol.align, 1))
            self._addresses[symbol.name] = start
            for reference in symbol.references:
                target = self.address(reference.target) + reference.addend
                target -= self.address(reference.minus) if reference.minus else 0
                type = integer(8 * reference.size)
                memory.store(start + reference.offset, target & type.mask, type)
