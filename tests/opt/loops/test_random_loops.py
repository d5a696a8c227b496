from fuzz.ir import loops


def test_random_loops_keep_their_meaning_at_every_vector_width():
    outcomes = [loops.examine(seed) for seed in range(40)]
    assert [problem for problem, _ in outcomes if problem] == []
    assert {"cloned", "vectorized", "unrolled", "hoisted"} <= set().union(*(kinds for _, kinds in outcomes))
