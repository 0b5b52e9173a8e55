"""Split conformal, conformalised quantiles and the pruned jackknife+, against their definitions."""

import numpy as np
import pandas as pd
import pytest

import formulapi as fp
from formulapi.intervals.methods.conformal import conformal_rank
from tests.models.contract import example_data

DATA, HELD_OUT, NEW = example_data(39), example_data(19, seed=2), example_data(4, seed=5)


def expected_band(anchors, side, rank, scale):
    """The anchors, moved out by the held-out rows' score of this rank."""
    (lower, upper), y = anchors(HELD_OUT), HELD_OUT.y
    scores = {"both": np.maximum(lower - y, y - upper), "lower": lower - y, "upper": y - upper}[side]
    margin, (lower, upper) = np.sort(scores / scale(HELD_OUT))[rank - 1] * scale(NEW), anchors(NEW)
    return [lower - margin - (np.inf if side == "upper" else 0), upper + margin + (np.inf if side == "lower" else 0)]


@pytest.mark.parametrize(("level", "rank"), [(0.01, 1), (0.8, 16), (0.81, 17), (0.96, 20)])
def test_the_rank_is_the_least_that_reaches_the_level(level, rank):
    assert conformal_rank(19, level) == rank


@pytest.mark.parametrize("side", ["both", "lower", "upper"])
def test_split_conformal_scales_one_score_by_each_rows_weight(side):
    fit = fp.lm("y ~ x", DATA, weights="w")
    found = fit.predict(NEW, "prediction", 0.8, method="conformal", calibration=HELD_OUT, side=side)
    expected = expected_band(lambda rows: [fit.predict(rows)] * 2, side, 16, lambda rows: rows.w**-0.5)
    np.testing.assert_allclose(found[["lwr", "upr"]].T, expected)


@pytest.mark.parametrize(
    ("side", "level", "taus"),
    [
        ("both", 0.6, [0.2, 0.8]),
        ("both", 0.9, [6 / 39, 33 / 39]),  # three rows for each coefficient must lie beyond a quantile
        ("lower", 0.8, [0.2, 0.2]),
        ("upper", 0.8, [0.8, 0.8]),
    ],
)
def test_conformalised_quantile_regression_moves_the_fitted_quantiles(side, level, taus):
    fits = [fp.rq("y ~ x", tau, DATA) for tau in taus]
    found = fp.rq("y ~ x", 0.5, DATA).predict(
        NEW, "prediction", level, method="conformal", calibration=HELD_OUT, side=side
    )
    expected = expected_band(lambda rows: [fit.predict(rows) for fit in fits], side, round(20 * level), lambda _: 1)
    np.testing.assert_allclose(found[["lwr", "upr"]].T, expected)


@pytest.mark.parametrize("unit", [1e-4, 1e4])
@pytest.mark.parametrize("folds", [None, 5])
def test_no_score_that_matters_is_skipped_far_from_the_data(unit, folds):
    """Far out, the held-out fits differ by more than the scores do, whatever the unit of the weights."""
    data, labels = DATA.assign(w=DATA.w * unit), np.arange(39) % (folds or 39)
    fit, new = fp.lm("y ~ x", data, weights="w"), pd.DataFrame({"x": [-40, 3, 8, 60], "w": 3 * unit})
    x, y, w, ends = data.x.to_numpy(), data.y.to_numpy(), data.w.to_numpy(), []
    for row in range(39):
        kept = labels != labels[row]
        line = np.poly1d(np.polyfit(x[kept], y[kept], 1, w=np.sqrt(w[kept])))
        ends.append(line(new.x) + np.array([[-1], [1]]) * abs(y[row] - line(x[row])) * np.sqrt(w[row] / (3 * unit)))
    lows, highs = np.sort(ends, axis=0).transpose(1, 0, 2)
    for row in range(4):
        band = fit.predict(new[row : row + 1], "prediction", 0.8, method="conformal", folds=folds and labels).iloc[0]
        assert [band.lwr, band.upr] == pytest.approx([lows[-32, row], highs[31, row]])


def test_cv_plus_moves_each_folds_own_quantiles():
    labels, lows, highs = np.arange(39) % 3, [], []
    for fold in range(3):
        low, high = (fp.rq("y ~ x", tau, DATA[labels != fold]) for tau in (0.3, 0.7))
        rows = DATA[labels == fold]
        for score in np.maximum(low.predict(rows) - rows.y, rows.y - high.predict(rows)):
            lows.append(low.predict(NEW) - score)
            highs.append(high.predict(NEW) + score)
    found = fp.rq("y ~ x", 0.5, DATA).predict(NEW, "prediction", 0.4, method="conformal", folds=labels)
    np.testing.assert_allclose(found[["lwr", "upr"]].T, [np.sort(lows, 0)[-16], np.sort(highs, 0)[15]])
