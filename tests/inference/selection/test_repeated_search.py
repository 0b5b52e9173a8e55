"""Each fold repeats the stepwise search that chose a fit's terms."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import formulapi as fp
from formulapi import r


def noise(rows, columns, seed=1):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(random.normal(size=(rows, columns + 1)), columns=["y", *(f"x{j}" for j in range(columns))])
    return data.assign(g=random.choice(list("abc"), rows), k=random.poisson(3, rows), w=random.uniform(1, 2, rows))


DATA = noise(60, 5).sample(frac=1, random_state=1)
FOLDS = np.arange(60) % 3
ALL = "~ x0 + x1 + x2 + x3 + x4 + g"
SEARCHES = {
    "backward": lambda d: fp.step(fp.lm(f"y {ALL}", d, weights="w", contrasts={"g": "contr.sum"}), trace=0, k=1),
    "forward": lambda d: fp.step(fp.lm("y ~ 1", d), f"{ALL} + g:x0 + ns(x1, 3) + ave(y, k > 2)", trace=0, k=1),
    "no intercept": lambda d: fp.step(fp.lm("y ~ 0 + g + factor(k > 2) + x0", d), trace=0),
    "glm": lambda d: r.stepAIC(fp.glm("k ~ x0", "poisson", d, offset="log(w)"), ALL, trace=0, k=0.7),
    "rq": lambda d: fp.step(fp.rq("y ~ x0 + x1 + x2 + x3", data=d), trace=0),
    "rlm": lambda d: fp.step(fp.rlm(f"y {ALL}", d), trace=0, k=1),
    "hetlm": lambda d: fp.step(fp.hetlm("y ~ x0 + x1 + x2", data=d), trace=0),
}


@pytest.mark.parametrize("kind", SEARCHES)
def test_folds_predict_as_searches_of_their_own_rows(kind):
    search = SEARCHES[kind]
    wanted = pd.concat(search(DATA[j != FOLDS]).predict(DATA[j == FOLDS], type="response") for j in range(3))
    assert_allclose(fp.cross_validate(search(DATA), FOLDS).predictions, wanted[DATA.index], atol=1e-4)


def test_a_row_has_no_part_in_the_search_that_predicts_it():
    data = noise(120, 4)
    wild = data.assign(y=data.y.mask(data.index == 7, 50 * data.x0[7]))
    fits = [fp.step(fp.lm("y ~ x0 + x1 + x2 + x3", each), trace=0) for each in (data, wild)]
    assert fits[0].formula != fits[1].formula
    before, after = (fp.cross_validate(fit).predictions[7] for fit in fits)
    assert before == pytest.approx(after)


@pytest.mark.parametrize("method", ["conformal", "residual"])
def test_held_out_intervals_of_chosen_noise_are_not_too_narrow(method):
    data = noise(40, 20).drop(columns=["g", "k", "w"])
    chosen = fp.step(fp.lm("y ~ .", data), trace=0)
    new = chosen.model.drop(columns="y")
    given, searched = (fit.predict(new, "prediction", 0.8, method=method, folds=4) for fit in (chosen.update(), chosen))
    assert (searched.upr - searched.lwr).mean() > 1.2 * (given.upr - given.lwr).mean()


def test_a_search_that_cannot_be_repeated_is_refused():
    chosen = SEARCHES["backward"](DATA)
    with pytest.warns(fp.FormulapiWarning):
        holed = fp.step(fp.lm("y ~ 1", DATA.assign(x0=DATA.x0.mask(FOLDS == 0))), "~ x0", trace=0, k=30)
    for fit in (pickle.loads(pickle.dumps(chosen)), fp.step(chosen, trace=0), holed):
        with pytest.raises(fp.FormulapiError, match="repeat the search"):
            fp.cross_validate(fit)
