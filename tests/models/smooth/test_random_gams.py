"""mgcv's recorded answers to a seeded sample of random models."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from formulapi import r
from tests.models.smooth.random_models import random_model

ANSWERS = json.loads(Path(__file__).with_name("random_models.json").read_text("utf-8"))


def log_likelihood_gap(fit, score):
    per_unit = {"GCV": fit.nobs / (2 * score), "UBRE": fit.nobs / 2}.get(fit.method, 1)
    return (fit.gcv_ubre - score) * per_unit


@pytest.mark.parametrize("seed", ANSWERS)
def test_the_criterion_is_no_worse_than_mgcv_s_and_the_same_optimum_gives_its_numbers(seed):
    model, answer = random_model(int(seed)), ANSWERS[seed]
    fit = r.gam(weights="w" if model.pop("weighted") else None, **model)
    gap = log_likelihood_gap(fit, answer["score"])
    assert gap < 1e-3
    if gap < -1e-3:
        return
    summary, errors = fit.summary(), fit.predict(model["data"][:3], se_fit=True)["se_fit"]
    assert_allclose([fit.deviance, fit.scale, *errors], [answer["deviance"], answer["scale"], *answer["se"]], 1e-3)
    assert_allclose([fit.aic, summary.r_sq], np.array([answer["aic"], answer["r_sq"]], float), atol=0.01)
    ours, theirs = summary.s_table.to_numpy(), np.array(answer["s_table"])
    assert_allclose(ours[:, 0], theirs[:, 0], atol=3e-3)
    # The rank of a smooth that is partly shrunk away depends on how far towards infinity the search went.
    is_present, columns = theirs[:, 0] > 0.01, [3] if model["select"] else [1, 2, 3]
    assert_allclose(ours[is_present][:, columns], theirs[is_present][:, columns], 3e-3, 3e-3)
