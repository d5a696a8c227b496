"""Shrinks a failing module, by trying edits in ever smaller batches and keeping those that still fail."""

import time

from jitney.errors import Error
from jitney.frontend.llvm.reader import parse
from jitney.ir import ops
from jitney.ir.edit import keep_only, remove_unreachable
from jitney.ir.module import Function
from jitney.ir.types import PTR, VOID
from jitney.ir.values import constant, zero


def shrink(text, still_fails, keep=(), seconds=60):
    """`still_fails` takes a module's text. Functions named in `keep` are left as they are."""
    deadline = time.monotonic() + seconds
    before = None
    while text != before:
        before = text
        for edit in (_drop, _straighten(0), _straighten(1), _bypass(0), _bypass(1), _bypass(2), _to_constant):
            end = size = len(_targets(_read(text), edit, keep))
            while size and time.monotonic() < deadline:
                candidate = _edited(text, edit, keep, max(end - size, 0), end)
                if candidate and candidate != text and still_fails(candidate):
                    text = candidate
                end = min(end - size, count := len(_targets(_read(text), edit, keep)))
                if end <= 0:
                    end, size = count, min(size // 2, count)
    return text


def _read(text):
    module = parse(text)
    for function in module.functions():
        function.load()
    return module


def _targets(module, edit, keep):
    functions = [function for function in module.functions() if function.name not in keep]
    values = [value for f in functions for block in f.blocks for value in (*block.phis, *block.values)]
    return [value for value in values if not _is_guard(value) and edit(value)]


def _is_guard(value):
    """A store is one if it gives a stack slot its first value, or counts the steps of a loop."""
    if value.type is not VOID:
        return value.name.startswith("guard")
    if value.op not in (ops.STORE, ops.MEMCPY) or value.args[0].op is not ops.ALLOCA:
        return False
    users = value.args[0].users
    is_read = any(user.op not in (ops.STORE, ops.MEMCPY) for user in users)
    return is_read and (value.block is value.args[0].block or value.args[1].name.startswith("guard"))


def _edited(text, edit, keep, start, end):
    module = _read(text)
    for value in _targets(module, edit, keep)[start:end]:
        if value.op is not ops.DEAD and (change := edit(value)):
            change()
    try:
        _tidy(module, keep)
        return str(_read(str(module)))
    except Error:
        return None


# An edit gives None if it does not apply to an instruction, or else a function that makes it.


def _drop(value):
    return value.erase if not value.users and not value.op.ends_block else None


def _straighten(index):
    def edit(value):
        succs = value.block.succs
        if value.op not in (ops.BRANCH, ops.SWITCH) or index >= len(succs):
            return None
        never_ends = index == 0 and value.args[0].name.startswith("guard")
        return None if never_ends else lambda: keep_only(value.block, succs[index])

    return edit


def _bypass(index):
    def edit(value):
        if (
            index < len(value.args)
            and value.args[index].type is value.type
            and value.args[index] is not value
        ):
            return lambda: value.replace(value.args[index])
        return None

    return edit


def _to_constant(value):
    type = value.type
    if type is VOID or type is PTR or value.op.ends_block:
        return None
    return lambda: value.replace(constant(type, 1) if type.lane.is_int else zero(type))


def _tidy(module, keep):
    used = set(keep)
    for function in reversed(module.functions()):
        if function.blocks:
            remove_unreachable(function)
            function.sweep()
            _drop_unused(function)
            _merge_blocks(function)
            used.update(arg.name for block in function.blocks for value in block.values for arg in value.args)
    for name, symbol in list(module.globals.items()):
        if isinstance(symbol, Function) and name not in used:
            del module.globals[name]


def _drop_unused(function):
    values = [value for block in function.blocks for value in (*block.phis, *block.values)]
    pending = [value for value in values if value.has_effect()]
    live = set(pending)
    while pending:
        fresh = [arg for arg in pending.pop().args if arg not in live]
        live.update(fresh)
        pending += fresh
    for value in values:
        if value not in live:
            value.erase()
    function.sweep()


def _merge_blocks(function):
    for block in function.blocks[1:]:
        if len(block.preds) == 1 and (pred := block.preds[0]).values[-1].op is ops.JUMP and not block.label:
            for phi in block.phis:
                phi.replace(phi.args[0])
            pred.values[-1:], pred.succs = block.values, block.succs
            for value in block.values:
                value.block = pred
            for succ in block.succs:
                succ.preds[succ.preds.index(block)] = pred
            function.blocks.remove(block)
