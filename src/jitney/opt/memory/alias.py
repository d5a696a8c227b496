"""Alias analysis: whether two accesses can touch the same bytes.

An address is taken apart into a `root`, the object that it points into, and a `base` plus a constant
`offset`. Two accesses are apart if

- they have one base and their bytes do not meet;
- their roots are different objects: stack slots, globals, fresh allocations or `noalias` parameters;
- one root is local, and its address never gets to where the other could have come from; or
- their `tbaa` tags say so.

The first test takes a base to be one address. That is so within one iteration of a loop, and across
iterations only if the base is defined outside it. Answers are cached: make a new `Aliases` for each pass.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.flags import (
    ARGUMENT_MEMORY,
    DEREFERENCEABLE,
    INVARIANT,
    NO_MEMORY,
    NOALIAS,
    NOCAPTURE,
    NON_NEGATIVE,
    NONNULL,
    READ_ONLY,
    RETURNS_TWICE,
    VOLATILE,
)
from jitney.ir.module import Alias, Function, Variable
from jitney.ir.ops import ALLOCA, CALL, CONST, DEAD, GLOBAL, INVOKE, LOAD, PARAM, PHI, PTR_ADD, SELECT, STORE
from jitney.ir.values import signed
from jitney.opt.memory.library import only_sets_errno
from jitney.opt.operations import ANY_CALL, BLOCK_OPERATIONS, accessed_type, passes_memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.attributes import AliasTag, AliasType
    from jitney.ir.values import Value

UNKNOWN_SIZE = 1 << 62
_MOST_MERGED_POINTERS = 24
_ONLY_ACCESS = frozenset([LOAD, ops.ICMP, ops.MASKED_LOAD, ops.MASKED_STORE, *BLOCK_OPERATIONS])

# Kinds of root. Those from GLOBAL_OBJECT up are objects of their own.
UNKNOWN, ARGUMENT, GLOBAL_OBJECT, LOCAL_OBJECT = range(4)


class Place:
    """Some bytes of memory."""

    __slots__ = ("root", "kind", "base", "offset", "size", "tag")

    def __init__(self, root: Value, base: Value, offset: int, size: int, tag: AliasTag | None) -> None:
        self.root = root
        self.kind = _kind_of(root)
        self.base = base
        self.offset = offset
        self.size = size
        self.tag = tag

    def covers(self, other: Place) -> bool:
        """Whether it is known to hold every byte of the other."""
        return (
            self.base is other.base
            and self.offset <= other.offset
            and other.offset + other.size <= self.offset + self.size
            and self.size != UNKNOWN_SIZE
        )


def split_address(pointer: Value) -> tuple[Value, int]:
    """A pointer as a base and a constant number of bytes."""
    offset = 0
    while pointer.op is PTR_ADD and pointer.args[1].op is CONST and pointer.type.is_ptr:
        offset += pointer.args[1].aux
        pointer = pointer.args[0]
    return pointer, offset and signed(offset & 0xFFFF_FFFF_FFFF_FFFF, 64)


def is_passed_by_value(param: Value) -> bool:
    return bool(param.block.function.signature.passing[param.aux].kind == "byval")


def _kind_of(root: Value) -> int:
    op = root.op
    if op is ALLOCA:
        return LOCAL_OBJECT
    if op is PARAM:
        return LOCAL_OBJECT if root.flags & NOALIAS or is_passed_by_value(root) else ARGUMENT
    if op is GLOBAL:
        return ARGUMENT if isinstance(root, Alias) else GLOBAL_OBJECT
    if (op is CALL or op is INVOKE) and root.call_flags() & NOALIAS:
        return LOCAL_OBJECT
    return UNKNOWN


def object_size(root: Value) -> int:
    """How many bytes are certainly there to be read."""
    if root.op is ALLOCA:
        return int(root.args[0].aux) if root.args[0].op is CONST else 0
    if isinstance(root, Variable):
        return 0 if root.linkage == "extern_weak" else root.size
    if root.op is PARAM:
        pointee = root.block.function.signature.passing[root.aux].pointee
        return pointee.size if pointee else 0
    return 0


def can_load_early(load: Value) -> bool:
    """Whether a load cannot fault, wherever its address is known."""
    if load.flags & (DEREFERENCEABLE | VOLATILE):
        return not load.flags & VOLATILE
    base, offset = split_address(load.args[0])
    return 0 <= offset <= object_size(base) - load.type.store_size


def forget_promises(load: Value) -> None:
    """For a load that is to run early: what was known of its result may have held only where it was."""
    if not load.flags & DEREFERENCEABLE:
        load.flags &= ~(NONNULL | NON_NEGATIVE)


def is_read_only(root: Value) -> bool:
    return isinstance(root, Variable) and root.is_constant


class Aliases:
    __slots__ = ("_roots", "_places", "_escapes", "_tags")

    def __init__(self) -> None:
        self._roots: dict[Value, Value] = {}
        self._places: dict[Value, Place] = {}
        self._escapes: dict[Value, bool] = {}
        self._tags: dict[tuple[AliasTag, AliasTag], bool] = {}

    # Addresses

    def root(self, pointer: Value) -> Value:
        """The object that a pointer was derived from, or the value at which the trail is lost."""
        roots = self._roots
        trail = []
        while (found := roots.get(pointer)) is None or found.op is DEAD:
            trail.append(pointer)
            op = pointer.op
            if op is PTR_ADD or op is ops.THREAD_ADDRESS:
                pointer = pointer.args[0]
            else:
                found = _common_root(pointer) if op is PHI or op is SELECT else pointer
                break
        for step in trail:
            roots[step] = found
        return found

    def place_at(self, pointer: Value, size: int = UNKNOWN_SIZE, tag: AliasTag | None = None) -> Place:
        base, offset = split_address(pointer)
        return Place(self.root(base), base, offset, size, tag)

    def anywhere_near(self, pointer: Value, tag: AliasTag | None = None) -> Place:
        """All that can be reached from a pointer, before it as well as after."""
        base, _ = split_address(pointer)
        return Place(self.root(base), base, -UNKNOWN_SIZE, 2 * UNKNOWN_SIZE, tag)

    def place(self, access: Value) -> Place:
        """What a load reads, or a store or block operation writes. A masked access counts whole."""
        found = self._places.get(access)
        if found is None or found.base.op is DEAD or found.root.op is DEAD:
            op, args = access.op, access.args
            if op in BLOCK_OPERATIONS:
                found = self.place_at(args[0], args[2].aux if args[2].op is CONST else UNKNOWN_SIZE)
            else:
                found = self.place_at(args[0], accessed_type(access).store_size, access.aux.tag)
            self._places[access] = found
        return found

    def source(self, copy: Value) -> Place:
        """What a `memcpy` or `memmove` reads."""
        return self.place_at(copy.args[1], self.place(copy).size)

    def escapes(self, root: Value) -> bool:
        """Whether a local object's address may be kept anywhere but in values that have it as their root."""
        found = self._escapes.get(root)
        if found is None:
            found = self._escapes[root] = self._find_escape(root)
        return found

    def _find_escape(self, root: Value) -> bool:
        derived = [root]
        merges = set()
        for pointer in derived:
            for user in pointer.users:
                op = user.op
                if op is PTR_ADD:
                    derived.append(user)
                elif op is STORE:
                    if user.args[1] is pointer:
                        return True
                elif op is PHI or op is SELECT:
                    if self.root(user) is not root:
                        return True
                    if user not in merges:
                        merges.add(user)
                        derived.append(user)
                elif op not in _ONLY_ACCESS and not (op is CALL and _only_borrows(user, pointer)):
                    return True
        return False

    # Questions

    def overlap(self, first: Place, second: Place) -> bool:
        if first.base is second.base:
            return first.offset < second.offset + second.size and second.offset < first.offset + first.size
        if first.root is not second.root and self._are_apart(first, second):
            return False
        if first.tag is None or second.tag is None or first.tag is second.tag:
            return True
        key = (first.tag, second.tag)
        found = self._tags.get(key)
        if found is None:
            found = self._tags[key] = _tags_overlap(*key)
        return found

    def _are_apart(self, first: Place, second: Place) -> bool:
        if first.kind < second.kind:
            first, second = second, first
        if first.kind == LOCAL_OBJECT:
            return second.kind != UNKNOWN or not self.escapes(first.root)
        return second.kind == GLOBAL_OBJECT

    def clobbers(self, instruction: Value, load: Value) -> bool:
        """Whether any instruction can change what a load gives."""
        return not load.flags & INVARIANT and self.may_write(instruction, self.place(load))

    def may_write(self, instruction: Value, place: Place) -> bool:
        op = instruction.op
        if not op.writes or op is ops.THROW:
            # An atomic load may be what lets another thread's writes be seen.
            return op is LOAD and bool(instruction.aux.ordering) and self.is_shared(place)
        if place.kind == GLOBAL_OBJECT and is_read_only(place.root):
            return False
        if op is STORE or op is ops.MASKED_STORE or op in BLOCK_OPERATIONS:
            if op is STORE and instruction.aux.ordering and self.is_shared(place):
                return True
            return self.overlap(self.place(instruction), place)
        return self._may_touch(instruction, place, NO_MEMORY | READ_ONLY)

    def may_read(self, instruction: Value, place: Place) -> bool:
        """Whoever catches a failed check, or gets what is thrown, may read all that is not private."""
        op = instruction.op
        if op is LOAD or op is ops.MASKED_LOAD:
            return self.overlap(self.place(instruction), place)
        if op is ops.MEMCPY or op is ops.MEMMOVE:
            return self.overlap(self.source(instruction), place)
        if op is STORE:
            return bool(instruction.aux.ordering) and self.is_shared(place)
        return (op.reads or op.fails) and self._may_touch(instruction, place, NO_MEMORY)

    def is_shared(self, place: Place) -> bool:
        """Whether code elsewhere can get at it. The caller sees a `noalias` parameter's once we leave."""
        return place.kind != LOCAL_OBJECT or self.escapes(place.root)

    def _may_touch(self, instruction: Value, place: Place, harmless: int) -> bool:
        op = instruction.op
        flags = instruction.call_flags() if op in ANY_CALL else 0
        if flags & harmless and (harmless & READ_ONLY or not passes_memory(instruction)):
            return False
        if op is CALL and only_sets_errno(instruction):
            return bool(harmless & READ_ONLY) and _may_be_errno(place)
        if flags & RETURNS_TWICE or op is ops.STACK_RESTORE:
            return True
        if not flags & ARGUMENT_MEMORY and self.is_shared(place):
            return True
        if (op.fails or op.ends_block) and place.root.op is PARAM:
            return True
        for arg in instruction.args:
            if arg.type.lane.is_ptr and not isinstance(arg, Function):
                reached = self.anywhere_near(arg)
                if reached.root is place.root or not self._are_apart(reached, place):
                    return True
        return False


def _may_be_errno(place: Place) -> bool:
    if place.kind == LOCAL_OBJECT or (place.kind == GLOBAL_OBJECT and place.root.name != "errno"):
        return False
    return place.tag is None or place.tag.scalar.name in ("int", "omnipotent char")


def _common_root(merge: Value) -> Value:
    """The root that all inputs of a phi or select share, or else the merge itself."""
    root = None
    seen = {merge}
    pending = [merge]
    while pending:
        value = pending.pop()
        for arg in value.args[1:] if value.op is SELECT else value.args:
            while arg.op is PTR_ADD:
                arg = arg.args[0]
            if arg in seen or arg is root:
                continue
            if arg.op is PHI or arg.op is SELECT:
                if len(seen) == _MOST_MERGED_POINTERS:
                    return merge
                seen.add(arg)
                pending.append(arg)
            elif root is None and arg.op is not ops.THREAD_ADDRESS:
                root = arg
            else:
                return merge
    return root or merge


def _only_borrows(call: Value, pointer: Value) -> bool:
    """Whether a call forgets a pointer argument when it returns."""
    signature = call.aux
    promised = len(signature.params) if signature.fixed is None else signature.fixed
    return call.args[0] is not pointer and all(
        (call.call_flags() & NOCAPTURE and index < promised) or signature.passing[index].kind == "byval"
        for index, arg in enumerate(call.args[1:])
        if arg is pointer
    )


def _path(tag: AliasTag) -> list[tuple[AliasType, int]]:
    """The types that enclose an access, outermost first and on to the root, each with the offset into it."""
    type, offset = tag.base, tag.offset
    path = [(type, offset)]
    while inside := [member for member in type.members if member[0] <= offset]:
        start, type = inside[-1]
        offset -= start
        path.append((type, offset))
    return path


def _tags_overlap(first: AliasTag, second: AliasTag) -> bool:
    """Accesses meet only if one's outermost type lies on the other's path, at the same offset."""
    first_path, second_path = _path(first), _path(second)
    if first_path[-1][0] is not second_path[-1][0]:
        return True  # unrelated type systems
    for path, other in ((first_path, second), (second_path, first)):
        for type, offset in path:
            if type is other.base:
                return offset == other.offset or other.base is other.scalar
    return False
