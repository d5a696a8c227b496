"""Prints one function as LLVM text. `_PRINTERS` has a method for each operation with a form of its own."""

from __future__ import annotations

from collections import Counter

from jitney.ir import flags, ops
from jitney.ir.module import Global, Label
from jitney.ir.printer import managed
from jitney.ir.printer.spelling import (
    constant_text,
    convention,
    function_attributes,
    identifier,
    mangled,
    non_negative_range,
    operation_flags,
    quoted,
    value_attributes,
)
from jitney.ir.types import I1, I32, VOID, struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from jitney.ir.attributes import AliasType
    from jitney.ir.module import Function
    from jitney.ir.types import Type
    from jitney.ir.values import Block, Value

_LLVM_MATH = ("sin", "cos", "exp", "exp2", "exp10", "log", "log2", "log10", "pow", "powi", "ldexp")
_REDUCTIONS = {ops.MINNUM: "fmin", ops.MAXNUM: "fmax", ops.MINIMUM: "fminimum", ops.MAXIMUM: "fmaximum"}
_TOTAL_WEIGHT = 1_000_000


class Needs:
    """What the functions printed so far refer to, which the module's text must also hold."""

    __slots__ = ("symbols", "declarations", "definitions", "nodes", "labels", "_alias_types")

    def __init__(self) -> None:
        self.symbols: dict[str, Global] = {}
        self.declarations: dict[str, str] = {}
        self.definitions: dict[str, str] = {}
        self.nodes: dict[str, int] = {}
        self.labels: dict[str, str] = {}
        self._alias_types: dict[AliasType, str] = {}

    def symbol(self, symbol: Global) -> str:
        if isinstance(symbol, Label):  # one whose block is gone is spelled as LLVM spells it
            return self.labels.get(symbol.name, "inttoptr (i64 1 to ptr)")
        self.symbols.setdefault(symbol.name, symbol)
        return "@" + identifier(symbol.name)

    def node(self, *items: str) -> str:
        return f"!{self.nodes.setdefault('!{' + ', '.join(items) + '}', len(self.nodes))}"

    def alias_type(self, type: AliasType) -> str:
        if type not in self._alias_types:
            members = [f"{self.alias_type(member)}, i64 {offset}" for offset, member in type.members]
            self._alias_types[type] = self.node("!" + quoted(type.name), *members)
        return self._alias_types[type]


def qualifiers(symbol: Global, is_definition: bool) -> str:
    linkage = symbol.linkage if is_definition or symbol.linkage == "extern_weak" else "external"
    words = [] if linkage == "external" and is_definition else [linkage]
    if symbol.visibility != "default" and linkage not in ("private", "internal"):
        words.append(symbol.visibility)
    if symbol.thread_local:
        words.append("thread_local")
    return "".join([" " + word for word in words])


def placement(symbol: Global, separator: str) -> str:
    words = [f"section {quoted(symbol.section)}"] if symbol.section else []
    if symbol.comdat and symbol.is_defined:
        words.append(f"comdat(${identifier(symbol.comdat)})")
    if symbol.align:
        words.append(f"align {symbol.align}")
    return "".join([f"{separator} {word}" for word in words])


def _head(function: Function, params: list[tuple[int, str]]) -> str:
    """From the result's type to the attributes. Each parameter has its flags and its name."""
    signature = function.signature
    texts = [
        f"{type}{value_attributes(type, passing, facts | function.flags & flags.NOCAPTURE)}{name}"
        for type, passing, (facts, name) in zip(signature.params, signature.passing, params)
    ]
    if signature.fixed is not None:
        texts.append("...")
    result = convention(function.flags) + value_attributes(
        signature.result, signature.result_passing, function.flags, is_result=True
    )
    strings = "".join([f" {quoted(key)}={quoted(text)}" for key, text in function.attributes.items()])
    attributes = function_attributes(function.flags) + strings
    return f"{result} {signature.result} @{identifier(function.name)}({', '.join(texts)}){attributes}"


def declaration(function: Function) -> str:
    linkage = qualifiers(function, False).removeprefix(" external")
    return f"declare{linkage}{_head(function, [(0, '')] * len(function.signature.params))}"


class FunctionPrinter:
    __slots__ = ("function", "needs", "names", "_taken", "_lines", "_positions", "_edge_counts")

    def __init__(self, function: Function, needs: Needs) -> None:
        self.function = function
        self.needs = needs
        self.names: dict[Value | Block, str] = {}
        self._taken: dict[str, int] = {}
        self._lines: list[tuple[str, Value | None]] = []
        self._positions = {block: position for position, block in enumerate(function.blocks)}
        self._edge_counts: dict[Block, Counter[Block]] = {}
        named: list[Value | Block] = [*function.params]
        for block in function.blocks:
            named.append(block)
            named += [v for v in (*block.phis, *block.values) if v.op is not ops.DEAD and v.type is not VOID]
        unnamed = [thing for thing in named if not thing.name]
        self.names.update({thing: f"%{number}" for number, thing in enumerate(unnamed)})
        self.names.update({thing: self._fresh(thing.name) for thing in named if thing.name})
        for block in function.blocks:
            if block.label is not None:
                needs.labels[block.label.name] = (
                    f"blockaddress(@{identifier(function.name)}, {self.names[block]})"
                )

    def _fresh(self, hint: str) -> str:
        name = hint
        while name in self._taken:
            self._taken[hint] += 1
            name = f"{hint}.{self._taken[hint]}"
        self._taken[name] = 0
        return "%" + identifier(name)

    def lines(self) -> list[tuple[str, Value | None]]:
        function = self.function
        head = _head(function, [(param.flags, " " + self.names[param]) for param in function.params])
        personality = f" personality ptr {self.text(function.personality)}" if function.personality else ""
        self._lines = [
            (f"define{qualifiers(function, True)}{head}{placement(function, '')}{personality} {{", None)
        ]
        for block in function.blocks:
            if block is not function.blocks[0]:
                self._lines.append(("", None))
            self._lines.append((self.names[block][1:] + ":", None))
            for value in (*block.phis, *block.values):
                if value.op is not ops.DEAD:
                    text = _PRINTERS.get(value.op, FunctionPrinter._by_name)(self, value)
                    self._add(value, f"{self.names[value]} = {text}" if value in self.names else text)
        self._lines.append(("}", None))
        return self._lines

    def _add(self, value: Value, text: str) -> None:
        self._lines += [("  " + line, value) for line in text.split("\n")]

    def _step(self, value: Value, hint: str, text: str) -> str:
        """A first instruction, for an operation that takes two in LLVM. Returns its name."""
        name = self._fresh(hint)
        self._add(value, f"{name} = {text}")
        return name

    # Operands

    def text(self, value: Value) -> str:
        if value in self.names:
            return self.names[value]
        if value.op is ops.CONST:
            return constant_text(value.type, value.aux)
        if isinstance(value, Global):
            return self.needs.symbol(value)
        return "undef" if value.op is ops.UNDEF else f"<lost {value.op}>"  # broken IR must print too

    def typed(self, *values: Value) -> str:
        return ", ".join([f"{value.type} {self.text(value)}" for value in values])

    def label(self, block: Block) -> str:
        return f"label {self.names.get(block, '<lost block>')}"

    # Calls to intrinsics

    def _intrinsic(
        self,
        value: Value,
        name: str,
        suffixes: Iterable[Type],
        args: list[Value | str],
        result: Type | None = None,
    ) -> str:
        """An argument given as a string is a constant with its type."""
        name = ".".join([name, *map(mangled, suffixes)])
        result = result or value.type
        types = [arg.split()[0] if isinstance(arg, str) else str(arg.type) for arg in args]
        self.needs.declarations[name] = f"declare {result} @{identifier(name)}({', '.join(types)})"
        texts = [arg if isinstance(arg, str) else self.typed(arg) for arg in args]
        return f"call{operation_flags(value)} {result} @{identifier(name)}({', '.join(texts)})"

    def _by_name(self, value: Value) -> str:
        """Most operations need nothing but their name."""
        op = value.op
        if op.name.startswith("llvm."):
            return self._intrinsic(value, op.name, [value.type], [*value.args])
        if op.name.startswith("jitney."):
            return self._managed(value)
        return f"{op.name}{operation_flags(value)} {self.typed(*value.args)}".rstrip()

    def _managed(self, value: Value) -> str:
        name = managed.function_name(value)
        if name not in self.needs.definitions:
            self.needs.definitions[name] = managed.definition(value, self.needs.declarations)
        text = f"call{operation_flags(value)} {value.type} @{name}({self.typed(*value.args)})"
        if value.op is ops.CHECK and value.aux:
            return f'{text} "check"={quoted(value.aux)}'
        return text + "\nunreachable" if value.op is ops.THROW else text

    def _count_or_magnitude(self, value: Value) -> str:
        return self._intrinsic(value, value.op.name, [value.type], [value.args[0], "i1 false"])

    def _overflows(self, value: Value) -> str:
        type = value.args[0].type
        pair = struct((type, value.type))
        name = self._step(value, "pair", self._intrinsic(value, value.op.name, [type], [*value.args], pair))
        return f"extractvalue {pair} {name}, 1"

    def _math(self, value: Value) -> str:
        if value.aux not in _LLVM_MATH:
            return self._managed(value)
        suffixes = dict.fromkeys([arg.type for arg in value.args])
        return self._intrinsic(value, f"llvm.{value.aux}", suffixes, [*value.args])

    def _saturating_conversion(self, value: Value) -> str:
        return self._intrinsic(value, value.op.name, [value.type, value.args[0].type], [*value.args])

    def _reduce(self, value: Value) -> str:
        name = _REDUCTIONS.get(value.aux) or value.aux.name.removeprefix("llvm.")
        return self._intrinsic(value, f"{value.op.name}.{name}", [value.args[-1].type], [*value.args])

    def _masked(self, value: Value) -> str:
        address, *rest = value.args
        align = f"i32 {value.aux.align}"
        if value.op.writes:
            args: list[Value | str] = [rest[0], address, align, rest[1]]
            return self._intrinsic(value, value.op.name, [rest[0].type, address.type], args)
        return self._intrinsic(value, value.op.name, [value.type, address.type], [address, align, *rest])

    def _block_operation(self, value: Value) -> str:
        sized = [arg.type for arg in value.args if arg.type.bits == 64]
        volatile = "i1 true" if value.flags & flags.VOLATILE else "i1 false"
        return self._intrinsic(value, value.op.name, sized, [*value.args, volatile])

    def _on_pointer(self, value: Value) -> str:
        return self._intrinsic(value, value.op.name + ".p0", [], [*value.args])

    def _target_intrinsic(self, value: Value) -> str:
        return self._intrinsic(value, value.aux, [], [*value.args]) + function_attributes(value.flags)

    # Instructions

    def _binary(self, value: Value) -> str:
        predicate = f" {value.aux}" if value.op is ops.ICMP or value.op is ops.FCMP else ""
        left, right = value.args
        return f"{value.op.name}{operation_flags(value)}{predicate} {self.typed(left)}, {self.text(right)}"

    def _conversion(self, value: Value) -> str:
        return f"{self._by_name(value)} to {value.type}"

    def _member(self, value: Value) -> str:
        return f"{self._by_name(value)}, {value.aux}"

    def _shuffle(self, value: Value) -> str:
        picks = ", ".join(["i32 poison" if pick < 0 else f"i32 {pick}" for pick in value.aux])
        return f"{self._by_name(value)}, {value.type.with_lane(I32)} <{picks}>"

    def _splat(self, value: Value) -> str:
        type = value.type
        first = self._step(value, "lane", f"insertelement {type} poison, {self.typed(*value.args)}, i64 0")
        return f"shufflevector {type} {first}, {type} poison, {type.with_lane(I32)} zeroinitializer"

    def _phi(self, value: Value) -> str:
        block = value.block
        incoming = sorted(zip(block.preds, value.args), key=lambda pair: self._positions.get(pair[0], -1))
        entries = [
            f"[ {self.text(arg)}, {self.label(pred)[6:]} ]"
            for pred, arg in incoming
            for _ in range(self._edges(pred, block))
        ]
        return f"phi{operation_flags(value)} {value.type} {', '.join(entries)}"

    def _edges(self, pred: Block, succ: Block) -> int:
        """To LLVM each case of a switch is an edge of its own."""
        if not pred.values or pred.values[-1].op is not ops.SWITCH:
            return 1
        if pred not in self._edge_counts:
            self._edge_counts[pred] = Counter(
                [pred.succs[index] for index in (0, *pred.values[-1].aux.values())]
            )
        return self._edge_counts[pred][succ]

    def _pointer_add(self, value: Value) -> str:
        return f"getelementptr{operation_flags(value)} i8, {self.typed(*value.args)}"

    def _alloca(self, value: Value) -> str:
        size = value.args[0]
        shape = f"[{size.aux} x i8]" if size.op is ops.CONST else f"i8, {self.typed(size)}"
        return f"alloca {shape}, align {value.aux}"

    def _load_or_store(self, value: Value) -> str:
        access, needs, type = value.aux, self.needs, value.type
        kind = " atomic" if access.ordering else " volatile" if value.flags & flags.VOLATILE else ""
        operands = self.typed(*reversed(value.args))
        text = f"load{kind} {type}, {operands}" if value.op is ops.LOAD else f"store{kind} {operands}"
        text += f"{' ' * bool(access.ordering)}{access.ordering}, align {access.align}"
        if (tag := access.tag) and tag.scalar.members:  # LLVM does not let a root be accessed
            node = needs.node(needs.alias_type(tag.base), needs.alias_type(tag.scalar), f"i64 {tag.offset}")
            text += f", !tbaa {node}"
        if value.flags & flags.NON_NEGATIVE and type.is_int and type is not I1:
            text += f", !range {needs.node(non_negative_range(type).replace(',', f', {type}'))}"
        if value.flags & flags.NONNULL and type.is_ptr:
            text += f", !nonnull {needs.node()}"
        if value.flags & flags.INVARIANT:
            text += f", !invariant.load {needs.node()}"
        if value.flags & flags.DEREFERENCEABLE:
            text += f", !jitney.dereferenceable {needs.node()}"
        return text

    def _atomic_update(self, value: Value) -> str:
        kind, ordering = value.aux
        return f"atomicrmw {kind} {self.typed(*value.args)} {ordering}"

    def _compare_exchange(self, value: Value) -> str:
        failure = {"release": "monotonic", "acq_rel": "acquire"}.get(value.aux, value.aux)
        pair = self._step(value, "pair", f"{self._by_name(value)} {value.aux} {failure}")
        return f"extractvalue {struct((value.type, I1))} {pair}, 0"

    def _call(self, value: Value) -> str:
        signature, facts = value.aux, value.flags
        callee, *args = value.args
        texts = [
            f"{arg.type}{value_attributes(arg.type, passing, facts & flags.NOCAPTURE)} {self.text(arg)}"
            for arg, passing in zip(args, signature.passing)
        ]
        type = str(value.type)
        if signature.fixed is not None:
            type += f" ({', '.join([*map(str, signature.params[: signature.fixed]), '...'])})"
        result = convention(facts) + value_attributes(
            value.type, signature.result_passing, facts, is_result=True
        )
        text = f"{result} {type} {self.text(callee)}({', '.join(texts)}){function_attributes(facts)}"
        if value.op is ops.INVOKE:
            normal, unwind = value.block.succs
            return f"invoke{text} to {self.label(normal)} unwind {self.label(unwind)}"
        tail = "musttail " if facts & flags.MUST_TAIL else "tail " if facts & flags.TAIL else ""
        return f"{tail}call{operation_flags(value)}{text}"

    def _assembly(self, value: Value) -> str:
        assembly = value.aux
        texts = [
            f"{arg.type}{f' elementtype({pointee})' if pointee else ''} {self.text(arg)}"
            for arg, pointee in zip(value.args, assembly.pointees)
        ]
        options = " sideeffect" * assembly.side_effects + " inteldialect" * assembly.intel
        code = f"{quoted(assembly.template)}, {quoted(assembly.constraints)}"
        return f"call {value.type} asm{options} {code}({', '.join(texts)}){function_attributes(value.flags)}"

    def _landing_pad(self, value: Value) -> str:
        cleanup, clauses = value.aux
        text = f"landingpad {value.type}{' cleanup' if cleanup else ''}"
        start = 0
        for count in clauses:
            descriptors = self.typed(*value.args[start : start + abs(count)])
            text += f" catch {descriptors}" if count < 0 else f" filter [{count} x ptr] [{descriptors}]"
            start += abs(count)
        return text

    def _branch(self, value: Value) -> str:
        text = "br " + ", ".join([*map(self.typed, value.args), *map(self.label, value.block.succs)])
        if value.op is ops.JUMP or value.aux is None:
            return text
        taken = round(value.aux * _TOTAL_WEIGHT)
        weights = self.needs.node('!"branch_weights"', f"i32 {taken}", f"i32 {_TOTAL_WEIGHT - taken}")
        return f"{text}, !prof {weights}"

    def _switch(self, value: Value) -> str:
        type, succs = value.args[0].type, value.block.succs
        cases = [
            f"  {type} {constant_text(type, bits)}, {self.label(succs[index])}\n"
            for bits, index in value.aux.items()
        ]
        return f"{self._by_name(value)}, {self.label(succs[0])} [\n{''.join(cases)}]"

    def _indirect_jump(self, value: Value) -> str:
        return f"{self._by_name(value)}, [{', '.join(map(self.label, value.block.succs))}]"


_GROUPS: dict[Callable[[FunctionPrinter, Value], str], tuple[ops.Op, ...]] = {
    FunctionPrinter._binary: (
        ops.ADD, ops.SUB, ops.MUL, ops.UDIV, ops.SDIV, ops.UREM, ops.SREM, ops.AND, ops.OR, ops.XOR, ops.SHL,
        ops.LSHR, ops.ASHR, ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV, ops.FREM, ops.ICMP, ops.FCMP,
    ),
    FunctionPrinter._conversion: (
        ops.TRUNC, ops.ZEXT, ops.SEXT, ops.FPTRUNC, ops.FPEXT, ops.FPTOSI, ops.FPTOUI, ops.SITOFP, ops.UITOFP,
        ops.PTRTOINT, ops.INTTOPTR, ops.BITCAST,
    ),
    FunctionPrinter._overflows: (
        ops.SADD_OVERFLOWS, ops.UADD_OVERFLOWS, ops.SSUB_OVERFLOWS, ops.USUB_OVERFLOWS, ops.SMUL_OVERFLOWS,
        ops.UMUL_OVERFLOWS,
    ),
    FunctionPrinter._count_or_magnitude: (ops.ABS, ops.CTLZ, ops.CTTZ),
    FunctionPrinter._saturating_conversion: (ops.FPTOSI_SAT, ops.FPTOUI_SAT),
    FunctionPrinter._math: (ops.MATH,),
    FunctionPrinter._reduce: (ops.REDUCE,),
    FunctionPrinter._masked: (ops.MASKED_LOAD, ops.MASKED_STORE, ops.GATHER, ops.SCATTER),
    FunctionPrinter._block_operation: (ops.MEMCPY, ops.MEMMOVE, ops.MEMSET),
    FunctionPrinter._on_pointer: (ops.STACK_RESTORE, ops.VA_START, ops.VA_COPY, ops.TYPE_ID),
    FunctionPrinter._target_intrinsic: (ops.INTRINSIC,),
    FunctionPrinter._member: (ops.EXTRACT_VALUE, ops.INSERT_VALUE),
    FunctionPrinter._shuffle: (ops.SHUFFLE,),
    FunctionPrinter._splat: (ops.SPLAT,),
    FunctionPrinter._phi: (ops.PHI,),
    FunctionPrinter._pointer_add: (ops.PTR_ADD,),
    FunctionPrinter._alloca: (ops.ALLOCA,),
    FunctionPrinter._load_or_store: (ops.LOAD, ops.STORE),
    FunctionPrinter._atomic_update: (ops.ATOMIC_UPDATE,),
    FunctionPrinter._compare_exchange: (ops.COMPARE_EXCHANGE,),
    FunctionPrinter._call: (ops.CALL, ops.INVOKE),
    FunctionPrinter._assembly: (ops.ASM,),
    FunctionPrinter._landing_pad: (ops.LANDING_PAD,),
    FunctionPrinter._branch: (ops.JUMP, ops.BRANCH),
    FunctionPrinter._switch: (ops.SWITCH,),
    FunctionPrinter._indirect_jump: (ops.INDIRECT_JUMP,),
    lambda printer, value: f"fence {value.aux}": (ops.FENCE,),
    lambda printer, value: f"va_arg {printer.typed(*value.args)}, {value.type}": (ops.VA_ARG,),
    lambda printer, value: f"ret {printer.typed(*value.args) or 'void'}": (ops.RETURN,),
}  # fmt: skip
_PRINTERS = {op: method for method, group in _GROUPS.items() for op in group}
