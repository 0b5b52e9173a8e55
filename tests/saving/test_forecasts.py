"""A saved forecasting model carries on the same series, under the same labels."""

import pickle

import numpy as np
import pandas as pd
import pytest

import formulapi as fp
from tests.saving.checks import assert_same_reports, assert_same_table, reopened

pytestmark = pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")


def series(count=96):
    shocks = np.random.default_rng(3).standard_t(6, count + 1)
    return 50 + np.cumsum(shocks[1:]) / 4 + shocks[:-1] + np.sin(np.arange(count) * np.pi / 6)


MONTHLY = pd.Series(series(), pd.period_range("2010-01", periods=96, freq="M"))
MODELS = {
    "arima": lambda y: fp.arima(y, (1, 0, 1)),
    "white noise": fp.arima,
    "seasonal": lambda y: fp.arima(y, (0, 1, 1), (1, 0, 0), 12),
    "R's arima": lambda y: fp.arima(y, (1, 1, 0), small_sample=False),
    "gaps": lambda y: fp.arima(y.mask(np.isin(np.arange(len(y)), [7, len(y) - 1])), (1, 0, 0)),
    "garch": lambda y: fp.arima(y, (1, 1, 0), garch=(2, 1)),
    "arch": lambda y: fp.arima(y, (1, 0, 0), garch=(1, 0)),
    "naive": lambda y: fp.naive(y, 12, drift=True),
    "gbm": fp.gbm,
}


@pytest.mark.parametrize("kind", MODELS)
def test_the_same_forecasts(kind, tmp_path):
    fit = MODELS[kind](MONTHLY)
    for rows in (True, False):
        loaded = reopened(fit, tmp_path, rows)
        for each in (loaded, pickle.loads(pickle.dumps(loaded))):
            assert_same_reports(each, fit)
            assert_same_table(each.confint(level=0.8), fit.confint(level=0.8))
            assert_same_table(each.predict(30, "prediction", se_fit=True), fit.predict(30, "prediction", se_fit=True))
        if rows:
            assert_same_table(loaded.fitted, fit.fitted)
            assert_same_table(reopened(loaded, tmp_path).predict(3, "prediction"), fit.predict(3, "prediction"))
    assert_same_table(loaded.coverage([50, 51]), fit.coverage([50, 51]))
    for needs_rows in (lambda: loaded.residuals, lambda: loaded.fitted, loaded.plot):
        with pytest.raises(fp.FormulapiError, match="rows=True"):
            needs_rows()


@pytest.mark.parametrize("kind", ["arima", "garch", "naive"])
def test_the_file_does_not_grow_with_the_series(kind, tmp_path):
    sizes = []
    for count in (96, 960):
        MODELS[kind](y := pd.Series(series(count))).save(tmp_path / "fit")
        sizes.append(len(stored := (tmp_path / "fit").read_bytes()))
        assert not any(value.tobytes() in stored for value in y.to_numpy()[:-12])
    assert sizes[1] < 1.05 * sizes[0]


DAYS = pd.bdate_range("2024-01-01", periods=98)
LABELS = [
    pd.RangeIndex(5, 197, 2),
    pd.Index(1949 + np.arange(96) / 12, name="year"),
    pd.date_range("2000-03-31", periods=96, freq="QE-NOV"),
    pd.DatetimeIndex([f"{2000 + month // 12}-{month % 12 + 1}-15" for month in range(96)]),
    pd.date_range("2024-01-03", periods=96, freq="2W-WED", unit="s"),
    DAYS.delete([20, 50]),
    pd.date_range(
        "2024-01-01", periods=96, freq=pd.offsets.CustomBusinessDay(weekmask="Sun Mon", holidays=["2024-12-02"])
    ),
    pd.date_range("2024-03-28", periods=96, freq="bh"),
    pd.date_range("2024-03-27", periods=96, freq="h", tz="Europe/Paris"),
    pd.date_range(end="2024-03-31 02:30", periods=96).tz_localize("Europe/Paris", nonexistent="shift_forward"),
    pd.timedelta_range("0s", periods=96, freq="90s"),
    pd.period_range("2020-01-01", periods=96, freq="W"),
]


@pytest.mark.parametrize("rows", [False, True])
@pytest.mark.parametrize("labels", LABELS, ids=range(len(LABELS)))
def test_the_labels_go_on_as_before(labels, rows, tmp_path):
    fit = fp.naive(pd.Series(series(), labels))
    assert_same_table(reopened(fit, tmp_path, rows).predict(20), fit.predict(20))
