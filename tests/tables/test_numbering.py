"""Rows without names count from 0 wherever they come from, and print with R's numbers. A time's type sets its unit."""

import pickle
from importlib.metadata import version

import numpy as np
import pandas as pd
import pytest

import formulapi as fp
from formulapi import r

X, Y = [1, 2, 3, 4], [1, 3, 2, 5]
TABLES = {
    "pandas": lambda: pd.DataFrame({"x": X, "y": Y}),
    "read_csv": lambda: r.read_csv(text="x,y\n1,1\n2,3\n3,2\n4,5"),
    "data_frame": lambda: r.data_frame(x=X, y=Y),
    "cbind": lambda: r.cbind(x=X, y=Y),
    "expand_grid": lambda: r.expand_grid(x=X).assign(y=Y),
    "aggregate": lambda: r.aggregate("y ~ x", {"x": X, "y": Y}, r.mean),
}


@pytest.mark.parametrize("source", TABLES)
@pytest.mark.parametrize("new", [{"x": X}, [{"x": x} for x in X]])
def test_predictions_line_up_with_any_table(source, new):
    data = TABLES[source]()
    assert (data.y - r.predict(r.lm("y ~ x", data), new)).tolist() == pytest.approx([-0.1, 0.8, -1.3, 0.6])


def test_a_fit_to_arrays_lines_up_with_example_data():
    cars = fp.data("cars")
    fit = fp.lm("y ~ x", {"x": cars.speed.to_numpy(), "y": cars.dist.to_numpy()})
    assert ((cars.dist - fit.fitted) ** 2).sum() == pytest.approx(11353.52105)


@pytest.mark.parametrize("dropped", [[], [5], [0, 5]])
def test_printouts_and_plots_keep_r_s_row_numbers(dropped):
    fit = fp.lm("dist ~ speed", fp.data("cars").drop(index=dropped))
    assert fp.outlier_test(fit).rstudent.index.tolist() == [48]
    for printout in (fp.outlier_test(fit), fp.influence_measures(fit).summary()):
        assert "\n49 " in str(printout)
        assert "\n48 " not in str(printout)
    assert {text.get_text() for text in fit.plot(1).axes[0].texts} == {"23", "35", "49"}


def test_a_table_numbered_as_in_r_prints_as_it_is():
    fit = fp.lm("dist ~ speed", fp.data("cars").set_axis(range(1, 51)), subset="speed > 4")
    for each in (fit, pickle.loads(pickle.dumps(fit))):
        assert "\n49 " in str(fp.outlier_test(each))


def test_identifiers_print_as_they_are():
    cars = fp.data("cars").assign(id=np.arange(101, 151))
    rows = r.data_frame(dist=cars.dist, speed=cars.speed, row_names=cars.id)
    for data in (cars.set_index("id"), r.read_csv(text=cars.to_csv(index=False), row_names="id"), rows):
        assert "\n149 " in str(fp.outlier_test(fp.lm("dist ~ speed", data)))
        assert fp.lm("dist ~ speed", data, subset="c('101', '103', '149')").fitted.index.tolist() == [101, 103, 149]


def test_subset_never_mistakes_labels_for_r_s_numbers():
    cars = fp.data("cars")
    assert fp.lm("dist ~ speed", cars, subset="c('1', '3', '49')").fitted.index.tolist() == [0, 2, 48]
    assert fp.lm("dist ~ speed", cars[10:], subset="1:3").fitted.index.tolist() == [10, 11, 12]
    with pytest.raises(fp.FormulapiError, match="one more"):
        fp.lm("dist ~ speed", cars[2:], subset="c('3', '5', '49')")
    for subset in ("train", "-train", cars.index[5:]):
        with pytest.raises(fp.FormulapiError, match="pandas Index"):
            fp.lm("dist ~ speed", cars, subset=subset, env={"train": cars.index[5:]})


def test_a_record_may_lack_a_key():
    found = fp.lm("y ~ x", {"x": X, "y": Y}).predict([{"z": 1}, {"x": 2}])
    assert found.tolist() == pytest.approx([np.nan, 2.2], nan_ok=True)


def test_a_number_finds_its_level():
    cars = fp.data("mtcars")
    cars = cars.assign(g=r.factor(cars.cyl), o=r.ordered(cars.cyl))
    found = cars.g == 4, cars.g != 4.0, cars.g.isin([4, 6]), cars.o > 4
    assert [each.sum() for each in found] == [11, 21, 18, 21]
    assert (cars.g == cars.cyl).all()
    assert (pd.concat([cars, cars]).g == 4).sum() == 22
    assert (r.relevel(cars.g, "6") == 4).sum() == (cars.g == "4").sum() == 11
    assert (fp.data("ChickWeight").Diet == 1).sum() == 220
    assert (r.factor([True, False, True]) == np.True_).sum() == 2


@pytest.mark.parametrize("hours", [24, 12, 7])
@pytest.mark.parametrize(("zone", "unit"), [(None, 24), ("UTC", 1 / 3600)])
def test_a_time_s_unit_follows_its_type(hours, zone, unit):
    times = pd.date_range("2024-01-01", periods=9, freq=f"{hours}h", tz=zone)
    assert fp.lm("y ~ t", {"t": times, "y": hours * np.arange(9)}).coef["t"] == pytest.approx(unit)


def test_a_subclass_of_a_table_is_a_variable():
    class Survey(pd.DataFrame):
        pass

    assert fp.lm("d$dist ~ d$speed", env={"d": Survey(fp.data("cars"))}).coef.iloc[1] == pytest.approx(3.932409)


def test_the_version_is_the_installed_one():
    assert fp.__version__ == version("formulapi")
