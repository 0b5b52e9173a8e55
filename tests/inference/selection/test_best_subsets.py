"""The search finds what trying every subset finds, also where cross-products would mislead it."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import formulapi as fp

mtcars = fp.data("mtcars")


def table_of(kind, seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(7 if kind == "wide" else 40, 10))
    if kind == "correlated":
        x = x.cumsum(axis=1)
    if kind == "nearly dependent":
        x[:, 7:] = x[:, :3] - x[:, 1:4] + 1e-6 * x[:, 7:]
    if kind == "dependent":
        x[:, 8], x[:, 9] = x[:, 0] + x[:, 1], 3.0
    if kind == "scaled":
        x = x * 10.0 ** np.arange(-8, 12, 2)
    signal = (x / x.std(axis=0).clip(1e-12))[:, [0, 1, 4, 7]] @ [1, 1, -0.3, 0.2]
    noise = random.normal(size=len(x)) * (1e-7 if kind == "nearly exact" else 1)
    return pd.DataFrame(x).add_prefix("x").assign(y=signal + noise)


def every_sum(table, size):
    centred = (table - table.mean()).to_numpy()
    lengths = np.linalg.norm(centred, axis=0).clip(1e-300)
    subsets = [[*each, -1] for each in itertools.combinations(range(10), size)]
    diagonals = np.linalg.qr((centred / lengths).T[subsets].transpose(0, 2, 1), mode="r").diagonal(0, 1, 2)
    return np.sort(diagonals[(np.abs(diagonals[:, :-1]) > 1e-7).all(axis=1), -1] ** 2) * lengths[-1] ** 2


@pytest.mark.parametrize(
    "kind", ["plain", "correlated", "nearly dependent", "dependent", "wide", "scaled", "nearly exact"]
)
@pytest.mark.parametrize(("nbest", "nvmax"), [(1, 10), (4, 5), (2, 3)])
def test_exhaustive_search_is_exhaustive(kind, nbest, nvmax):
    table, nvmax = table_of(kind, nbest), min(nvmax, 5) if kind == "wide" else nvmax
    found = fp.regsubsets("y ~ .", table, nbest=nbest, nvmax=nvmax).summary()
    wanted = np.concatenate([every_sum(table, size)[:nbest] for size in range(1, nvmax + 1)])
    np.testing.assert_allclose(found.rss, wanted, rtol=1e-6)


def test_an_exact_fit_does_not_make_the_search_try_every_superset():
    table = pd.DataFrame(np.random.default_rng(1).normal(size=(80, 40))).add_prefix("x")
    best = fp.regsubsets("I(x3 - x17 + 2 * x30 + 0) ~ . + x3 + x17 + x30", table, nvmax=None)
    assert best.coef(3)[1:].round(9).to_dict() == {"x3": 1, "x17": -1, "x30": 2}


def test_replacement_ends_where_no_exchange_helps():
    summary = fp.regsubsets("mpg ~ .", mtcars, method="seqrep").summary()
    chosen = [name for name in mtcars.columns[1:] if summary.which.loc[4, name]]
    for member, outsider in itertools.product(chosen, set(mtcars.columns[1:]) - set(chosen)):
        assert fp.lm(f"mpg ~ {' + '.join(chosen)} + {outsider} - {member}", mtcars).deviance >= summary.rss[4]


def test_forward_selection_takes_more_columns_than_rows():
    summary = fp.regsubsets("y ~ .", table_of("wide", 1), method="forward").summary()
    assert summary.which.index.tolist() == [1, 2, 3, 4, 5, 6]
    assert summary.cp.isna().all()


def test_backward_selection_says_which_columns_it_starts_without():
    with pytest.warns(fp.FormulapiWarning, match="'x8', 'x9'"):
        fp.regsubsets("y ~ .", table_of("dependent", 1), method="backward")


def test_cp_does_not_depend_on_what_is_forced_out():
    free, forced = (fp.regsubsets("mpg ~ .", mtcars, force_out=out).summary() for out in (None, "carb"))
    assert forced.cp[3] == pytest.approx(free.cp[3])


def test_a_term_is_forced_in_whole():
    which = fp.regsubsets("mpg ~ wt + hp + factor(gear)", mtcars, force_in="factor(gear)").summary().which
    assert which[["factor(gear)4", "factor(gear)5"]].all(axis=None)


@pytest.mark.parametrize(("rows", "columns", "word"), [(100, 60, "at most 50 columns"), (20, 40, "depend on")])
def test_a_search_past_the_limit_is_refused(rows, columns, word):
    table = pd.DataFrame(np.random.default_rng(1).normal(size=(rows, columns))).add_prefix("x")
    with pytest.raises(fp.FormulapiError, match=word):
        fp.regsubsets("x0 ~ .", table)


def test_a_pickle_predicts_and_holds_no_rows():
    large = pd.concat([mtcars] * 500)
    stored = pickle.dumps(fp.regsubsets("mpg ~ log(wt) + factor(am) + offset(qsec)", large))
    assert len(stored) < 10_000
    wanted = fp.lm("mpg ~ log(wt) + offset(qsec)", mtcars).fitted
    pd.testing.assert_series_equal(pickle.loads(stored).predict(mtcars, 1), wanted)


def test_the_plot_puts_the_best_subset_on_top():
    best = fp.regsubsets("mpg ~ .", mtcars)
    (mesh,) = best.plot().axes[0].collections
    pyplot.close("all")
    np.testing.assert_array_equal(~mesh.get_array().mask[0], best.summary().which.loc[3])


def test_the_path_of_step_survives_a_pickle_but_not_an_update():
    fit = fp.step(fp.lm("mpg ~ wt + drat", mtcars), trace=0)
    assert pickle.loads(pickle.dumps(fit)).anova["Step"].tolist() == ["", "- drat"]
    assert not isinstance(fit.update(". ~ . + hp").anova, fp.StepPath)
