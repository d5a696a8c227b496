"""Parameters, arguments and results of illegal types, passed as LLVM passes them.

Each travels as its legal pieces, with these exceptions:

- `half` travels in the low bits of a `float`, and a mask as a vector of integers.
- The halves of an `i128` are marked as a pair: both go in registers, or neither.
- Where an array goes all in registers or all on the stack, its first piece is marked as a block, with
  the array of the pieces as the pointee.
- A vector travels in registers of at most `widest` bits, which is as wide as the callee was written for.
- A result with too many pieces is written through a hidden first parameter.

A call with several pieces gives a flat struct, which only `extractvalue` uses.
"""

from __future__ import annotations

from jitney.codegen.legalize.legality import AGGREGATE, MASK, ODD, SCATTERED, power_of_two_above
from jitney.ir import ops
from jitney.ir.attributes import PLAIN, Passing, Signature
from jitney.ir.edit import split_edge
from jitney.ir.flags import MUST_TAIL, NO_RETURN, TAIL, VOLATILE
from jitney.ir.module import Function
from jitney.ir.types import DOUBLE, FLOAT, HALF, I16, I32, I128, PTR, VOID, array, integer, struct, vector
from jitney.ir.values import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.types import Type

_PAIR = Passing("pair")


def lower(build: Legalizer, value: Value) -> Value:
    if value.op is ops.RETURN:
        return _return(build, value.args[0])
    if value.op is ops.RESUME:
        exception = value.args[0]
        build.call_library("_Unwind_Resume", VOID, build.pieces(exception)[:1], NO_RETURN)
        return build.unreachable()
    if value.op is ops.CALL or value.op is ops.INVOKE:
        return _call(build, value)
    return keep_flat(build, value, value.type, value.args, value.aux)


def keep_flat(build: Legalizer, value: Value, type: Type, operands: list[Value], aux: object) -> Value:
    """Redo a landing pad or inline assembly, of which every operand and result must fit one register."""
    args = [build.pieces(operand) for operand in operands]
    types = [] if type is VOID else build.legality.piece_types(type)
    if any(len(pieces) != 1 for pieces in args) or len(types) > max(len(type.fields), 1):
        raise build.refuse(value, "an operand does not fit one register")
    flat = build.keep(value.op, _flat(types), [pieces[0] for pieces in args], aux, value.flags)
    return build.assemble(type, iter(_members(build, flat))) if types else flat


def _flat(types: list[Type]) -> Type:
    return VOID if not types else types[0] if len(types) == 1 else struct(types)


def _members(build: Legalizer, flat: Value) -> list[Value]:
    if not flat.type.is_struct:
        return [flat]
    return [build.keep(ops.EXTRACT_VALUE, type, [flat], index) for index, type in enumerate(flat.type.fields)]


def _mask_in_transit(type: Type) -> Type:
    return type.with_lane(integer(max(128 // power_of_two_above(type.count), 8)))


def _travels_as_double(build: Legalizer, type: Type) -> bool:
    is_short = type.is_vector and type.bits == 64 and type.lane.bits >= 8 and not type.lane.is_ptr
    return is_short and build.legality.passes_short_vectors_as_doubles


def _fits(type: Type, widest: int) -> bool:
    return not type.is_vector or type.bits <= widest


def _half(type: Type) -> Type:
    return vector(type.lane, type.count // 2)


def _travelling_types(build: Legalizer, widest: int, type: Type) -> list[Type]:
    if type in build.legality.types:
        return [type] if _fits(type, widest) else 2 * _travelling_types(build, widest, _half(type))
    if type is VOID:
        return []
    if type is HALF:
        return [FLOAT]
    if _travels_as_double(build, type):
        return [DOUBLE]
    if build.legality.kind(type) == MASK:
        return _travelling_types(build, widest, _mask_in_transit(type))
    return [piece for part in build.part_types(type) for piece in _travelling_types(build, widest, part)]


def _send(build: Legalizer, widest: int, value: Value, passing: Passing = PLAIN) -> list[Value]:
    type, kind = value.type, build.legality.kind(value.type)
    if type in build.legality.types:
        if _fits(type, widest):
            return [value]
        lanes = range(type.count)
        halves = lanes[: type.count // 2], lanes[type.count // 2 :]
        return [piece for half in halves for piece in _send(build, widest, build.shuffle(value, value, half))]
    if type is HALF:
        return [build.bitcast(build.zext(build.bitcast(value, I16), I32), FLOAT)]
    if _travels_as_double(build, type):
        return [build.bitcast(value, DOUBLE)]
    if kind == MASK:
        return _send(build, widest, build.sext(value, _mask_in_transit(type)))
    if kind == ODD and passing.kind:
        return _send(build, widest, build.resize(value, build.part_types(type)[0], passing.kind == "signext"))
    return [piece for part in build.parts(value) for piece in _send(build, widest, part)]


def _receive(build: Legalizer, widest: int, type: Type, pieces: Iterator[Value]) -> Value:
    if type in build.legality.types:
        if _fits(type, widest):
            return next(pieces)
        low, high = [_receive(build, widest, _half(type), pieces) for _ in range(2)]
        return build.shuffle(low, high, range(type.count))
    if type is HALF:
        return build.bitcast(build.trunc(build.bitcast(next(pieces), I32), I16), HALF)
    if _travels_as_double(build, type):
        return build.bitcast(next(pieces), type)
    if build.legality.kind(type) == MASK:
        return build.trunc(_receive(build, widest, _mask_in_transit(type), pieces), type)
    return build.join(type, [_receive(build, widest, part, pieces) for part in build.part_types(type)])


def _passings(build: Legalizer, widest: int, type: Type, passing: Passing) -> list[Passing]:
    """How each piece of one argument is passed."""
    pieces = _travelling_types(build, widest, type)
    if type.is_array and build.legality.passes_arrays_whole and len(set(pieces)) == 1:
        member = HALF if pieces[0].is_float and type.align == HALF.align else pieces[0]
        block = Passing("block", array(member, len(pieces)), max(type.align, passing.align))
        return [block, *[PLAIN] * (len(pieces) - 1)]
    if build.legality.kind(type) in (AGGREGATE, SCATTERED) and not _travels_as_double(build, type):
        return [each for part in build.part_types(type) for each in _passings(build, widest, part, PLAIN)]
    if type.is_int and 64 < type.bits <= I128.bits:
        return [_PAIR, PLAIN]
    return [passing] if len(pieces) == 1 else [PLAIN] * len(pieces)


def _returns_in_memory(build: Legalizer, widest: int, result: Type) -> bool:
    types, legality = _travelling_types(build, widest, result), build.legality
    integers = sum([type.is_int or type.is_ptr for type in types])
    extended = sum([type.is_float and type.bits > DOUBLE.bits for type in types])
    return (
        integers > legality.integer_results
        or extended > legality.extended_results
        or len(types) - integers - extended > legality.vector_results
    )


def _legal_signature(build: Legalizer, widest: int, signature: Signature) -> Signature:
    params: list[Type] = []
    passing: list[Passing] = []
    results = _travelling_types(build, widest, signature.result)
    if _returns_in_memory(build, widest, signature.result):
        params, passing, results = [PTR], [Passing("sret", signature.result, signature.result.align)], []
    ends = [len(params)]
    for type, how in zip(signature.params, signature.passing):
        params += _travelling_types(build, widest, type)
        passing += _passings(build, widest, type, how)
        ends.append(len(params))
    fixed = None if signature.fixed is None else ends[signature.fixed]
    return Signature(
        _flat(results), params, fixed, passing, signature.result_passing if len(results) == 1 else PLAIN
    )


def receive_parameters(build: Legalizer) -> None:
    """Give the function its legal signature, and rebuild each old parameter from the new ones."""
    function, entry = build.function, build.block
    widest = build.legality.widest_passed(function.attributes)
    old_signature, old_params = function.signature, function.params
    function.signature = signature = _legal_signature(build, widest, old_signature)
    function.params = [
        Value(ops.PARAM, type, [], n, 0, entry, build.where) for n, type in enumerate(signature.params)
    ]
    pieces = iter(function.params)
    if _returns_in_memory(build, widest, old_signature.result):
        build.result_address = next(pieces)
    for param in old_params:
        received = _receive(build, widest, param.type, pieces)
        if param.type in build.legality.types:
            received.flags, received.name = param.flags, param.name
            param.replace_uses(received)
        else:
            build.hold(param, build.parts(received))


def _return(build: Legalizer, result: Value) -> Value:
    widest = build.legality.widest_passed(build.function.attributes)
    if build.result_address is not None:
        build.store(build.result_address, result)
        return build.ret()
    pieces = _send(build, widest, result, build.function.signature.result_passing)
    return build.terminate(ops.RETURN, pieces)


def _widest_passed_by(build: Legalizer, call: Value) -> int:
    """The callee decides, if anything is known of it. LLVM always goes by the caller."""
    callee = call.args[0]
    if isinstance(callee, Function) and (callee.is_defined or "target-features" in callee.attributes):
        return build.legality.widest_passed(callee.attributes)
    return build.legality.widest_passed(build.function.attributes)


def _check_vector_widths(build: Legalizer, passed: int, call: Value) -> None:
    """A vector that the ABI passes whole, but that is held here in halves, suits only a callee like this one."""
    callee, legality = call.args[0], build.legality
    widest = max([part.type.bits for part in (call, *call.args) if part.type.is_vector], default=0)
    if isinstance(callee, Function) and min(widest, passed) > legality.vector_bits:
        features = {each.attributes.get("target-features") for each in (callee, build.function)}
        if not callee.is_defined or len(features) > 1:
            hint = f"jitney has no registers of {widest} bits on this processor; name a newer one with --mcpu"
            raise build.refuse(call, hint)


def _call(build: Legalizer, call: Value) -> Value:
    widest = _widest_passed_by(build, call)
    _check_vector_widths(build, widest, call)
    signature, flags = _legal_signature(build, widest, call.aux), call.flags
    args = [
        piece for arg, how in zip(call.args[1:], call.aux.passing) for piece in _send(build, widest, arg, how)
    ]
    result_address = None
    if _returns_in_memory(build, widest, call.type):
        result_address = build.alloca(call.type)
        args.insert(0, result_address)
        flags = flags & ~(TAIL | MUST_TAIL) | VOLATILE  # the call must stay, though nothing uses its value
    flat = build.keep(call.op, signature.result, [call.args[0], *args], signature, flags)
    if call.type in build.legality.results and _fits(call.type, widest):
        return flat
    if call.op is ops.INVOKE:
        _continue_on_normal_edge(build)
    if result_address is not None:
        return build.load(call.type, result_address)
    return _receive(build, widest, call.type, iter(_members(build, flat)))


def _continue_on_normal_edge(build: Legalizer) -> None:
    """The result of an invoke exists only there."""
    block = build.block
    middle = split_edge(block, block.succs[0])
    build.function.blocks.pop()
    build.followers[block] = middle
    build.enter(middle, 0)
