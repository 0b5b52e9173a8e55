"""The bootstrap of a table of counts draws its individuals."""

import numpy as np
import pandas as pd
import pytest

import formulapi as fp
from formulapi.intervals.methods.resampling import Statistic, jackknife

X = np.repeat(np.arange(8.0), 50)
PEOPLE = pd.DataFrame({"x": X, "y": 1 * (np.random.default_rng(0).random(400) < 1 / (1 + np.exp(1 - 0.3 * X)))})
COUNTS = PEOPLE.value_counts().reset_index(name="n")
GROUPS = PEOPLE.groupby("x")["y"].agg(yes="sum", n="size").reset_index()
OPTIONS = {"method": "bootstrap", "n_boot": 200, "seed": 1}


@pytest.mark.parametrize(
    ("response", "table", "weights", "bca"),
    [
        ("y", COUNTS, "n", False),
        ("factor(y)", COUNTS, "n", False),
        ("cbind(yes, n - yes)", GROUPS, None, True),
        ("I(yes / n)", GROUPS, "n", False),
    ],
)
def test_every_form_of_a_binomial_table_gives_the_interval_of_its_people(response, table, weights, bca):
    found = fp.glm(f"{response} ~ x", "binomial", table, weights=weights).confint("x", bca=bca, **OPTIONS)
    np.testing.assert_allclose(found, fp.glm("y ~ x", "binomial", PEOPLE).confint("x"), atol=0.03)


def test_poisson_frequencies_give_the_interval_of_their_people():
    people = PEOPLE.assign(y=np.random.default_rng(1).poisson(np.exp(X / 5)))
    table = fp.glm("y ~ x", "poisson", people.value_counts().reset_index(name="n"), weights="n")
    np.testing.assert_allclose(
        table.confint("x", **OPTIONS), fp.glm("y ~ x", "poisson", people).confint("x"), atol=0.01
    )


@pytest.mark.parametrize(("family", "response"), [("quasibinomial", "y"), ("quasipoisson", "y"), ("poisson", "y / 3")])
def test_rows_are_drawn_where_weights_count_no_one(family, response, recwarn):
    fits = (fp.glm(f"I({response}) ~ x", family, PEOPLE, weights=weights) for weights in ("3", None))
    np.testing.assert_allclose(*(fit.confint(**OPTIONS | {"n_boot": 40}) for fit in fits), atol=1e-4)


def test_the_jackknife_leaves_out_one_person_at_a_time():
    people = PEOPLE[::10]
    table = fp.glm("y ~ x", "binomial", people.value_counts().reset_index(name="n"), weights="n")
    statistic, random = Statistic(lambda fit: fit.coef.to_numpy()), np.random.default_rng(0)
    found, expected = (jackknife(fit._model, statistic, random) for fit in (table, fp.glm("y ~ x", "binomial", people)))
    np.testing.assert_allclose(np.sort(found, axis=0), np.sort(expected, axis=0), atol=1e-6)


def test_billions_of_people_are_drawn_without_a_row_each():
    fit = fp.glm("y ~ x", "binomial", COUNTS, weights="n * 1e8")
    np.testing.assert_allclose(np.diff(fit.confint(**OPTIONS)), np.diff(fit.confint(method="wald")), rtol=0.2)
