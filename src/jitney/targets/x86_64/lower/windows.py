"""The Microsoft x64 calling convention, `win64cc`, which is how IR talks to code from COFF objects.

The first four arguments go by position in rcx, rdx, r8 and r9, or xmm0 to xmm3. Every argument has eight
bytes on the stack, those four included. A callee also keeps rsi, rdi and xmm6 to xmm15.
"""

from __future__ import annotations

from jitney.codegen.calls import Assignment
from jitney.codegen.code import GENERAL, VECTOR
from jitney.targets.x86_64.lower.calls import SystemV
from jitney.targets.x86_64.lower.units import R8, R9, RCX, RDI, RDX, RSI, XMM0

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.calls import Pinned
    from jitney.ir.attributes import Signature
    from jitney.ir.values import Value
    from jitney.targets.x86_64.lower.selector import X86Selector

_INTEGERS = (RCX, RDX, R8, R9)


class Windows(SystemV):
    also_kept = ((GENERAL, 8, RSI), (GENERAL, 8, RDI), *((VECTOR, 16, XMM0 + n) for n in range(6, 16)))

    def check(self, s: X86Selector, signature: Signature) -> None:
        kinds = [passing.kind for passing in signature.passing]
        is_large = any(type.is_vector or type.size > 8 for type in signature.params)
        has_odd_result = signature.result.is_aggregate or self.must_be_taken(signature.result)
        if is_large or has_odd_result or "pair" in kinds or "byval" in kinds:
            raise s.refuse(
                "under win64cc, jitney passes only scalars of up to 64 bits", "pass a pointer instead"
            )

    def assign(self, signature: Signature) -> Assignment:
        found = Assignment()
        found.stack_size = 8 * len(_INTEGERS)
        for position, type in enumerate(signature.params):
            if position < len(_INTEGERS):
                found.places.append((XMM0 + position if type.is_float else _INTEGERS[position], 0))
            else:
                found.push(8, 8)
        return found

    def variadic_inputs(self, s: X86Selector, assignment: Assignment, args: list[Value]) -> Pinned:
        """A float goes in the integer register of its position as well."""
        floats = [(arg, unit) for arg, unit in zip(args, _INTEGERS) if arg.type.is_float]
        return [(s.define(s.v + "movq", 8, s.temp(GENERAL, 8), s.reg(arg)), unit) for arg, unit in floats]

    def save_unnamed(self, s: X86Selector, named: Assignment) -> Pinned:
        raise s.refuse("jitney cannot define a variadic function under win64cc", "use the C convention")


WINDOWS_X64 = Windows()
