"""Our errors show only the user's frames; bugs show everything."""

import pickle
import traceback

import pytest

import formulapi as fp
from formulapi import r
from formulapi.sklearn import FormulaRegressor

CARS = fp.data("cars")
FIT = fp.lm("dist ~ speed", CARS)


def names_in(entries):
    return [frame.name for frame in traceback.extract_tb(entries)]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: fp.lm("dist ~ log(sped)", CARS),
        lambda: fp.lm("dist ~ speed", CARS, weight="speed"),
        lambda: FIT.predict({"sped": 1}),
        lambda: FIT.params,
        lambda: r.update(FIT, ". ~ sped"),
        lambda: FormulaRegressor("~ sped").fit(CARS, CARS["dist"]),
    ],
)
def test_the_traceback_ends_at_the_users_line(mistake):
    with pytest.raises(fp.FormulapiError) as caught:
        mistake()
    shown, full = names_in(caught.value.__traceback__), names_in(caught.value.full_traceback)
    assert shown == ["test_the_traceback_ends_at_the_users_line", "<lambda>"]
    assert full[:3] == [*shown, "wrapper"]
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_the_users_own_function_stays_in_it():
    def slope(data, rows):
        return fp.lm("dist ~ sped", data).coef

    with pytest.raises(fp.FormulapiError) as caught:
        fp.boot(CARS, slope, 2)
    assert names_in(caught.value.__traceback__)[1:] == ["slope"]
    full = names_in(caught.value.full_traceback)
    assert [name for name in full if name in ("boot", "slope", "lm")] == ["boot", "slope", "lm"]


def test_a_bug_keeps_every_frame(monkeypatch):
    monkeypatch.setattr("formulapi.design.prepare.survey", None)
    with pytest.raises(TypeError) as caught:
        fp.lm("dist ~ speed", CARS)
    assert {"lm", "prepare"} <= set(names_in(caught.value.__traceback__))
