"""Ordinary uses of each package, which lead it to call its jitted functions on valid arguments.

The inputs are small, because everything here is interpreted. Modules of distances are taken whole: each
function is given arguments by the names of its parameters.
"""

import contextlib
import inspect

import numpy as np

from benchmarks.packages.standins import NumbaOnly, Recorder

BY_PACKAGE = {}


def use_of(package):
    def register(use):
        BY_PACKAGE.setdefault(package, []).append(use)
        return use

    return register


@use_of("quantecon")
def markov_chains(rng):
    import quantecon as qe
    import scipy.sparse

    chain = qe.markov.random_markov_chain(40, random_state=0)
    _ = chain.stationary_distributions, chain.simulate(2000, random_state=0), chain.period
    qe.MarkovChain(scipy.sparse.csr_matrix(chain.P)).simulate(2000, random_state=0)
    qe.markov.tauchen(30, 0.9, 1.0), qe.markov.rouwenhorst(9, 0.9, 1.0)
    qe.markov.estimate_mc(rng.integers(9, size=2000))
    _ = qe.DiGraph(np.roll(np.eye(30), 1, axis=0)).cyclic_components
    for pairs in (False, True):
        problem = qe.markov.random_discrete_dp(20, 4, 0.9, sa_pair=pairs, random_state=0)
        for method in ("value_iteration", "policy_iteration", "linear_programming"):
            problem.solve(method)
    order = rng.permutation(len(problem.s_indices))
    qe.markov.DiscreteDP(
        problem.R[order], problem.Q[order], 0.9, problem.s_indices[order], problem.a_indices[order]
    )


@use_of("quantecon")
def games(rng):
    from quantecon import game_theory as gt

    game = gt.random_game((5, 5), random_state=0)
    gt.lemke_howson(gt.random_game((25, 25), random_state=0), capping=10)
    gt.support_enumeration(game), gt.vertex_enumeration(game)
    gt.normal_form_game.best_response_2p(rng.random((40, 40)), rng.dirichlet(np.ones(40)))
    gt.blotto_game(3, 6, 0.5, random_state=0), gt.ranking_game(40, random_state=0), gt.sgc_game(8)
    gt.tournament_game(8, 3, random_state=0), gt.unit_vector_game(20, random_state=0)
    gt.RepeatedGame(gt.NormalFormGame([[9.0, 1.0], [10.0, 3.0]]), 0.9).equilibrium_payoffs()
    gt.mclennan_tourky(game)


@use_of("quantecon")
def optimization(rng):
    from quantecon import optimize

    from benchmarks.packages import objectives as f

    optimize.newton(f.cubic, 5.0, f.slope), optimize.newton_halley(f.cubic, 5.0, f.slope, f.curvature)
    (
        optimize.newton_secant(f.cubic, 5.0),
        optimize.bisect(f.cubic, 0.0, 5.0),
        optimize.brentq(f.cubic, 0.0, 5.0),
    )
    optimize.brent_max(f.hill, -2.0, 3.0), optimize.nelder_mead(f.ridge, np.array([-2.0, 1.0]))
    a = rng.random((20, 30))
    optimize.linprog_simplex(rng.random(30), a, rng.random(20) + 1, a[:1] * 0 + 1, np.ones(1))
    optimize.minmax(a), optimize.lcp_lemke(a @ a.T, rng.normal(size=20))


@use_of("quantecon")
def grids_and_quadrature(rng):
    import quantecon as qe

    nodes = [np.linspace(0, 1, 12)] * 3
    qe.cartesian(nodes), qe.cartesian_nearest_index(rng.random((200, 3)), tuple(nodes))
    qe.simplex_index(qe.simplex_grid(4, 12)[99], 4, 12), qe.num_compositions(4, 12)
    qe.gini_coefficient(rng.random(200)), qe.lorenz_curve(rng.random(2000))
    qe.LinearStateSpace(np.eye(4) / 2, np.eye(4), np.eye(4)).simulate(300, random_state=0)
    (
        qe.random.probvec(30, 30, random_state=0),
        qe.random.sample_without_replacement(90, 30, 30, random_state=0),
    )
    for rule in (qe.quad.qnwcheb, qe.quad.qnwlege, qe.quad.qnwsimp, qe.quad.qnwtrap, qe.quad.qnwbeta):
        rule(31, 1.0, 2.0)
    qe.quad.qnwnorm(31), qe.quad.qnwgamma(11, 2.0)


def _melody(rng):
    time = np.arange(44100) / 22050
    return np.sin(2 * np.pi * 330 * time) * (time * 4 % 1 < 0.5) + rng.normal(size=len(time)) / 99


@use_of("librosa")
def sequences(rng):
    from librosa import sequence, util

    sequence.dtw(rng.random((4, 50)), rng.random((4, 60))), sequence.rqa(rng.random((40, 40)))
    sequence.viterbi(rng.dirichlet(np.ones(12), 150).T, sequence.transition_loop(12, 0.8))
    starts = np.sort(rng.random(200))
    intervals = np.column_stack([starts, starts + 0.1])
    (
        util.match_intervals(intervals, intervals[::2].copy(), strict=False),
        util.match_events(starts, starts[::3]),
    )
    util.shear(rng.random((50, 50))), util.abs2(rng.random(900) + 1j), util.phasor(rng.random(900))


@use_of("librosa")
def signals(rng):
    import librosa

    y = _melody(rng)
    (
        librosa.lpc(y[:2000], order=8),
        librosa.istft(librosa.stft(y)),
        librosa.feature.stack_memory(y[:900], n_steps=4),
    )
    librosa.util.peak_pick(y[:2000], pre_max=3, post_max=3, pre_avg=3, post_avg=5, delta=0.1, wait=5)
    librosa.key_to_notes("Eb:min"), librosa.fifths_to_note(unison="C", fifths=9)
    librosa.interval_to_fjs(5 / 4), librosa.mu_compress(y / 2)


@use_of("librosa")
def beats(rng):
    import librosa

    librosa.beat.beat_track(onset_envelope=rng.random(300) + (np.arange(300) % 20 == 0) * 4, bpm=120.0)


@use_of("librosa")
def stencils(rng):
    import librosa

    for function in (
        librosa.util.localmax,
        librosa.util.localmin,
        librosa.zero_crossings,
        librosa.core.pitch._parabolic_interpolation,
    ):
        with contextlib.suppress(NumbaOnly):
            function(rng.normal(size=900))


@use_of("resampy")
def resampling(rng):
    import resampy

    for parallel in (False, True):
        resampy.resample(rng.normal(size=600), 22050, 16000, filter="kaiser_fast", parallel=parallel)


@use_of("stumpy")
def matrix_profiles(rng):
    import stumpy

    series, several = rng.normal(size=150), rng.normal(size=(3, 60))
    for normalize in (True, False):
        profile = stumpy.stump(series, 10, normalize=normalize, k=2)
        stumpy.scrump(series, 10, percentage=0.2, pre_scrump=True, normalize=normalize, k=2).update()
        stumpy.mstump(several, 8, normalize=normalize)
        stumpy.stumpi(series, 10, normalize=normalize).update(0.5)
        stumpy.match(series[:10], series, normalize=normalize)
    stumpy.fluss(profile[:, 2].astype(int), 10, 2), stumpy.mpdist(series[:70], series[70:], 10)
    stumpy.snippets(series[:80], 20, 2), stumpy.ostinato(list(several), 8)


def _call_whole_module(module, rng):
    Recorder.are_calls_valid = False
    size = 256
    shares = [rng.dirichlet(np.ones(size)).astype(np.float32) * (rng.random(size) < 0.7) for _ in range(2)]
    indices = [np.sort(rng.choice(4 * size, size, replace=False)).astype(np.int32) for _ in range(2)]
    positive = [rng.random(size, np.float32) + 0.1 for _ in range(3)]
    named = {
        "ind1": indices[0], "ind2": indices[1], "ar1": indices[0], "ar2": indices[1], "arr": indices[0] // 3,
        "data1": positive[0], "data2": positive[1], "n_features": 4 * size, "vec": positive[0],
        "sigma": positive[2], "w": positive[2], "vinv": np.diag(positive[2]), "a": positive[0], "d": 0.5,
    }  # fmt: skip
    bits = list(rng.integers(256, size=(2, size), dtype=np.uint8))
    words = ["".join(rng.choice(list("acgt"), 18)) for _ in range(2)]
    short = [[each[:length] for each in positive[:2]] for length in (2, 3, 4, 5, 6)]
    for name, function in list(vars(module).items()):
        if isinstance(function, Recorder) and function.__module__ == module.__name__:
            special = [bits] if "bit" in name else [words] if "levenshtein" in name else []
            for x, y in special or [shares, *short, (2.0, 3.0)]:
                known = named | {"x": x, "y": y, "u": x, "v": y, "b": y}
                parameters = inspect.signature(function.py_func).parameters
                with contextlib.suppress(Exception):  # then these arguments are not valid, and are not kept
                    function(
                        *[
                            known.get(key, each.default)
                            for key, each in parameters.items()
                            if key in known or each.default is not each.empty
                        ]
                    )
                if function.arguments:
                    break


@use_of("pynndescent")
def distances(rng):
    from pynndescent import distances, sparse

    _call_whole_module(distances, rng)
    _call_whole_module(sparse, rng)


@use_of("pynndescent")
def dense_neighbours(rng):
    from pynndescent import NNDescent

    points = rng.random((120, 8), np.float32)
    for metric in ("euclidean", "cosine"):
        NNDescent(points, metric, n_neighbors=6, n_trees=2, n_iters=2, random_state=0).query(points[:9], 3)


@use_of("pynndescent")
def sparse_neighbours(rng):
    import scipy.sparse
    from pynndescent import NNDescent

    points = scipy.sparse.random(90, 20, 0.4, "csr", np.float32, rng)
    for metric in ("euclidean", "cosine"):
        NNDescent(points, metric, n_neighbors=6, n_trees=2, n_iters=2, random_state=0).query(points[:9], 3)


@use_of("umap")
def metrics(rng):
    from umap import distances, sparse

    _call_whole_module(distances, rng)
    _call_whole_module(sparse, rng)


@use_of("umap")
def embedding(rng):
    from umap import UMAP

    points = rng.random((60, 6), np.float32)
    settings = {"n_neighbors": 6, "n_epochs": 12, "random_state": 0}
    UMAP(**settings).fit(points, rng.integers(3, size=60)).transform(points[:9] + 0.01)
    UMAP(output_metric="manhattan", **settings).fit(points)
    UMAP(densmap=True, **settings).fit(points)
