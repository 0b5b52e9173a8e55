import multiprocessing
import sys

import numpy as np
import pandas as pd
import pytest

from formulapi import FormulapiError
from formulapi.probability import sampling
from formulapi.probability.stream import Stream
from formulapi.r import pnorm, rnorm, runif, sample, sample_int, set_seed

LETTERS = list("abcde")


@pytest.mark.parametrize(
    "values",
    [
        tuple(LETTERS),
        np.array(LETTERS),
        pd.Series(LETTERS, index=[9, 7, 5, 3, 1]),
        pd.Series(LETTERS, dtype="string"),
        pd.Categorical(LETTERS, LETTERS[::-1]),
        pd.Index(LETTERS),
    ],
)
def test_any_container_is_sampled_by_position(values):
    set_seed(1)
    drawn = sample(values)
    assert isinstance(drawn, np.ndarray)
    assert drawn.tolist() == list("adceb")
    assert list(values) == LETTERS


def test_a_string_is_one_value():
    assert sample("abc", 2, replace=True).tolist() == ["abc", "abc"]


def test_weights_are_not_changed():
    weights = np.array([3.0, 1, 2])
    sample(3, prob=weights)
    assert weights.tolist() == [3, 1, 2]


def test_a_table_is_refused():
    with pytest.raises(FormulapiError, match="DataFrame"):
        sample(pd.DataFrame({"a": [1, 2]}))


@pytest.mark.parametrize(
    "draw", [rnorm, runif, lambda n: sample(5, n, True), lambda n: sample(300, n, True, range(300))]
)
def test_one_call_draws_what_many_would(draw):
    set_seed(3)
    at_once = [*draw(50), *runif(1)]
    set_seed(3)
    assert [*draw(0), *(draw(1)[0] for _ in range(50)), *runif(1)] == at_once


def test_urn_is_emptied_as_a_plain_shuffle_would():
    generator = np.random.default_rng(0)
    for n in range(1, 60):
        slots = generator.integers(np.arange(n, generator.integers(n), -1))
        urn, expected = list(range(n)), []
        for slot in slots:
            expected.append(urn[slot])
            urn[slot] = urn[-1]
            urn.pop()
        assert sampling._taken_from_urn(slots, n).tolist() == expected


def test_a_refused_call_leaves_the_stream_alone():
    set_seed(1)
    with pytest.raises(FormulapiError):
        rnorm(3, sd=[1, 1, -1])
    assert sample_int(5).tolist() == [1, 4, 3, 5, 2]


def test_stream_starts_from_entropy():
    assert Stream().uniforms(4).tolist() != Stream().uniforms(4).tolist()
    set_seed(None)
    first = runif(4).tolist()
    set_seed(None)
    assert runif(4).tolist() != first


def forked_draws(seed):
    """What three workers draw, the last after its own `set_seed(1)`, and then what the parent draws."""
    context = multiprocessing.get_context("fork")
    draws = context.SimpleQueue()

    def work(is_seeded):
        if is_seeded:
            set_seed(1)
        draws.put(runif(1).item())

    set_seed(seed)
    for is_seeded in (False, False, True):
        worker = context.Process(target=work, args=[is_seeded])
        worker.start()
        worker.join()
        assert worker.exitcode == 0
    return [draws.get(), draws.get(), draws.get(), runif(1).item()]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
def test_forked_workers_draw_their_own_numbers():
    assert len({*forked_draws(None), *forked_draws(None)}) == 7
    first, second, seeded, parent = draws = forked_draws(1)
    assert draws == forked_draws(1)
    assert len({first, second, parent, *forked_draws(2)[:2]}) == 5
    assert seeded == parent == pytest.approx(0.2655087)


@pytest.mark.parametrize(
    "call",
    [
        pnorm,
        lambda first, second: pnorm(first.to_frame().T, second.to_frame().T),
        lambda first, second: rnorm(3, first, second),
        lambda first, second: sample(first, prob=second),
    ],
)
def test_series_in_another_order_are_refused(call):
    values = pd.Series([1.0, 2, 3], list("abc"))
    assert np.size(call(values, values)) == 3
    with pytest.raises(ValueError, match=r"to_numpy.*reindex"):
        call(values, values[::-1])
