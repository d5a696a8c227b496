import random

import pytest

import jitney
from jitney import targets
from jitney.codegen.code import GENERAL, MachineFunction, Move, Slot, Virtual
from jitney.codegen.regalloc.allocator import allocate_registers
from jitney.codegen.regalloc.checker import BadAllocation, check_allocation
from jitney.codegen.regalloc.moves import sequence_moves
from jitney.codegen.symbols import Symbols
from jitney.mc.object_streamer import ObjectStreamer
from jitney.targets.compile import backend

SWAPS_AROUND_A_CALL = """
declare i64 @outside(i64)
define i64 @f(i64 %a0, i64 %b0, i64 %c, i64 %d, i64 %n) {
entry:
  br label %loop
loop:
  %a = phi i64 [ %a0, %entry ], [ %b, %loop ]
  %b = phi i64 [ %b0, %entry ], [ %a, %loop ]
  %i = phi i64 [ %n, %entry ], [ %next, %loop ]
  %r = call i64 @outside(i64 %a)
  %s = mul i64 %r, %c
  %t = xor i64 %s, %d
  %next = sub i64 %i, %t
  %more = icmp sgt i64 %next, %b
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %a
}
"""


@pytest.mark.parametrize("spare", [0, 1 << 7])
def test_parallel_moves_act_as_one(spare):
    rng = random.Random(spare)
    value = Virtual(0, GENERAL, 8, 0xFF)
    for _ in range(500):
        places = [*range(5), *(Slot(8, 8) for _ in range(4))]
        wanted = {target: rng.choice(places) for target in rng.sample(places, rng.randint(1, 9))}
        moves = [Move(target, source, value) for target, source in wanted.items() if target != source]
        holds = {place: place for place in places}
        for move in sequence_moves(moves, spare, MachineFunction(None, None)):
            assert isinstance(move.target, int) or isinstance(move.source, int)
            holds[move.target] = holds.get(move.source)
        assert [holds[place] for place in places] == [wanted.get(place, place) for place in places]


def test_the_checker_misses_no_lost_move():
    target = backend(targets.machine("x86_64"))
    function = jitney.parse(SWAPS_AROUND_A_CALL).globals["f"].load()
    code = target.selector(function, Symbols(ObjectStreamer(target.isa), False)).run()
    code.units = target.few_units
    allocate_registers(code, target)
    check_allocation(code, target)
    blocks = {*code.order, *(succ for block in code.order for succ in block.succs)}
    moves = [step for block in blocks for step in block.final if isinstance(step, Move) and step.needed]
    assert any(isinstance(move.target, Slot) for move in moves)
    for move in moves:
        move.needed = False
        with pytest.raises(BadAllocation):
            check_allocation(code, target)
        move.needed = True


def test_thousands_of_values_live_through_thousands_of_blocks():
    count = 700
    lines = ["define i64 @f(i64 %s0) {", "br label %b0", "b0:"]
    for i in range(count):
        lines += [f"%c{i} = icmp slt i64 %s0, {i}", f"br i1 %c{i}, label %t{i}, label %b{i + 1}", f"t{i}:"]
        lines += [f"br label %b{i + 1}", f"b{i + 1}:", f"%v{i} = phi i64 [%s0, %b{i}], [{i}, %t{i}]"]
    lines += [f"%s{i + 1} = add i64 %s{i}, %v{i}" for i in range(count)]
    with jitney.Engine(opt=0) as engine:
        engine.add_module(jitney.parse("\n".join([*lines, f"ret i64 %s{count}", "}"])))
        assert engine.function("f")(300) == 300 + sum(max(i, 300) for i in range(count))
