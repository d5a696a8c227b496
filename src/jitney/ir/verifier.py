"""Checks that a function is well formed: its edges, use lists, types and dominance.

`verify_instructions` checks the rules that a module's author can break, and the readers run it on every body.
`verify_function` adds those that only a fault in a pass or a front end can break.
"""

from __future__ import annotations

from jitney.errors import VerifyError
from jitney.ir import ops
from jitney.ir.dominators import Dominators, dominators
from jitney.ir.module import Function, Global
from jitney.ir.type_rules import TESTS, check_types
from jitney.ir.values import NOWHERE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.errors import Error
    from jitney.ir.module import Module
    from jitney.ir.types import Type
    from jitney.ir.values import Block, Value

_SUCCESSORS = {
    ops.JUMP: 1, ops.BRANCH: 2, ops.INVOKE: 2, ops.RETURN: 0, ops.THROW: 0, ops.RESUME: 0, ops.UNREACHABLE: 0,
}  # fmt: skip
_PLACED = frozenset([op for op in TESTS if op.ends_block or op is ops.LANDING_PAD])


def verify_module(module: Module) -> None:
    for name, symbol in module.globals.items():
        if symbol.name != name:
            raise module.error(VerifyError, symbol.where, f"@{symbol.name} is listed under the name {name}")
        if isinstance(symbol, Function):
            verify_function(symbol)


def verify_function(function: Function) -> None:
    if not function.read().blocks:
        return
    _check_edges(function)
    _check_links(function)
    cached, function.analyses = function.analyses, {}
    try:
        if Dominators in cached and cached[Dominators].parent != dominators(function).parent:
            raise _fault(
                function, function, "the flow graph has changed, but the cached dominators were kept"
            )
        verify_instructions(function)
    finally:
        function.analyses = cached


def verify_instructions(function: Function) -> None:
    tree = dominators(function)
    defined = set(function.params)
    dead, invoke = ops.DEAD, ops.INVOKE
    value: Value = function
    try:
        for block in tree.order:
            defined.update(block.phis)
            above = {NOWHERE, block, tree.parent[block]}  # blocks known to dominate this one
            for value in block.values:
                op = value.op
                if op is dead:
                    continue
                types = []
                for arg in value.args:
                    types.append(arg.type)
                    home = arg.block
                    if home is not NOWHERE and (arg not in defined or home not in above or arg.op is invoke):
                        if arg not in defined or not _reaches(arg, block, tree):
                            raise _not_dominated(arg)
                        above.add(home)
                if op not in TESTS or not TESTS[op](value, value.type, types):
                    check_types(value)  # which words the error
                if op in _PLACED:
                    _check_placement(function, value)
                defined.add(value)
        for block in tree.order:
            for value in block.phis:
                if value.op is not dead:
                    check_types(value)
                    _check_phi_operands(value, defined, tree)
    except VerifyError as error:
        if error.file:
            raise
        raise _fault(function, value, error.message) from None


def _fault(function: Function, value: Value, message: str) -> Error:
    return function.module.error(
        VerifyError, value.where or function.where, f"in @{function.name}: {message}"
    )


def _describe(value: Value) -> str:
    return f"%{value.name}" if value.name else f"the result of {value.op}"


def _not_dominated(arg: Value) -> VerifyError:
    return VerifyError(f"{_describe(arg)} is used where it is not defined on every path")


def _reaches(value: Value, block: Block, tree: Dominators) -> bool:
    """What an invoke gives exists only once it has returned."""
    return tree.dominates(value.block.succs[0] if value.op is ops.INVOKE else value.block, block) and (
        tree.dominates(value.block, block)
    )


def _check_phi_operands(phi: Value, defined: set[Value], tree: Dominators) -> None:
    for arg, pred in zip(phi.args, phi.block.preds):
        if arg.block is not NOWHERE and pred in tree.parent:
            direct = arg.block is pred and (arg.op is not ops.INVOKE or pred.succs[0] is phi.block)
            if arg not in defined or not (direct or _reaches(arg, pred, tree)):
                raise _not_dominated(arg)


def _check_placement(function: Function, value: Value) -> None:
    """For a terminator or a landing pad."""
    block = value.block
    if value.op is ops.LANDING_PAD:
        if value is not _first_instruction(block):
            raise VerifyError("a landingpad must be the first instruction of its block")
        if function.personality is None or not block.preds:
            raise VerifyError("a landingpad needs an invoke, and a function with a personality")
        return
    if value is not block.values[-1]:
        raise VerifyError(f"{value.op} must be the last instruction of its block")
    if function.personality is not None or value.op is ops.INVOKE:
        for position, succ in enumerate(block.succs):
            if (_first_instruction(succ).op is ops.LANDING_PAD) != (value.op is ops.INVOKE and position == 1):
                raise VerifyError("an invoke must unwind to a landingpad, and nothing else may go to one")


def _first_instruction(block: Block) -> Value:
    if block.has_dead:
        return next(value for value in block.values if value.op is not ops.DEAD)
    return block.values[0]


def _check_edges(function: Function) -> None:
    blocks = set(function.blocks)
    if len(blocks) != len(function.blocks) or function.blocks[0].preds:
        raise _fault(function, function, "a block is listed twice, or the entry block has a predecessor")
    entering = {(pred, block) for block in function.blocks for pred in block.preds}
    for block in function.blocks:
        if not block.values or not block.values[-1].op.ends_block:
            raise _fault(function, (block.values or [function])[-1], f"{block} has no terminator")
        last = block.values[-1]
        if block.function is not function:
            raise _fault(function, last, f"{block} belongs to another function")
        if len(set(block.succs)) != len(block.succs) or len(set(block.preds)) != len(block.preds):
            raise _fault(function, last, f"{block} has the same edge twice")
        if len(block.succs) != _SUCCESSORS.get(last.op, len(block.succs)):
            raise _fault(function, last, f"{last.op} cannot have {len(block.succs)} successors")
        for succ in block.succs:
            if (block, succ) not in entering:
                raise _fault(function, last, f"{block} goes to {succ}, which is gone or does not list it")
            entering.remove((block, succ))
    for pred, block in entering:
        raise _fault(function, block.values[-1], f"{block} lists {pred}, which is gone or does not go to it")


def _check_links(function: Function) -> None:
    """Each value is in one place, knows it, and knows just who uses it."""
    live = dict.fromkeys(function.params)
    if tuple([param.type for param in function.params]) != function.signature.params:
        raise _fault(function, function, "the parameters do not match the signature")
    for block in function.blocks:
        for position, value in enumerate((*block.phis, *block.values)):
            if value.op is ops.DEAD:
                if not block.has_dead:
                    raise _fault(
                        function, value, f"{block} holds an erased value, but is not marked to be swept"
                    )
            elif value.block is not block or value in live:
                raise _fault(
                    function, value, f"{_describe(value)} is in {block} twice, or names another block"
                )
            elif (value.op is ops.PHI) != (position < len(block.phis)):
                raise _fault(function, value, f"{_describe(value)} is in the wrong list of {block}")
            else:
                live[value] = None
    uses = {(arg, value) for value in live for arg in value.args}
    for value in live:
        for arg in value.args:
            problem = _operand_problem(value, arg, live)
            if problem:
                raise _fault(function, value, f"an operand of {value.op}, {arg}, {problem}")
        for user in value.users:
            if (value, user) not in uses:
                raise _fault(
                    function, value, f"{_describe(value)} lists a user, {user}, that does not use it"
                )


def _operand_problem(value: Value, arg: Value, live: dict[Value, None]) -> str:
    if arg.block is not NOWHERE:
        if arg not in live:
            return "was erased, or is in no block of this function"
        return "" if value in arg.users else "does not list it as a user"
    if isinstance(arg, Global):
        return "is thread-local" if arg.thread_local and value.op is not ops.THREAD_ADDRESS else ""
    if arg.op is ops.CONST:
        return "" if _fits(arg.aux, arg.type) else "has bits that do not fit its type"
    return "" if arg.op is ops.UNDEF else "is in no block"


def _fits(bits: object, type: Type) -> bool:
    if type.mask:
        return isinstance(bits, int) and 0 <= bits <= type.mask
    return (
        isinstance(bits, tuple)
        and len(bits) == type.count
        and all(_fits(member, type.member(index)) for index, member in enumerate(bits))
    )
