"""What the base graphics put on matplotlib's axes."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib import colors, pyplot

import formulapi as fp
from formulapi import r

cars, iris, air = fp.data("cars"), fp.data("iris"), fp.data("airquality")
fit = fp.lm("dist ~ speed", cars)
BLACK, RED, GREEN = "#000000", "#df536b", "#61d04f"  # R's colours 1 to 3


@pytest.fixture(autouse=True)
def restore_par():
    old = r.par()
    yield
    r.par(old)


def marks(gid, ax=None):
    return [each for each in (ax or pyplot.gca()).get_children() if each.get_gid() == gid]


def dots(ax=None):
    return np.concatenate([np.asarray(each.get_offsets()) for each in marks("data", ax)])


def inks(ax=None):
    return [colors.to_hex(each) for each in marks("data", ax)[0].get_edgecolor()]


def test_importing_does_not_load_matplotlib():
    code = "import sys, formulapi.r; print([name for name in ('matplotlib',) if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_the_textbook_figure_of_a_fit():
    new = {"speed": r.seq(4, 25)}
    ax = r.plot(cars.speed, cars.dist, pch=19).axes[0]
    limits = ax.get_ylim()
    r.abline(fit, col="green")
    r.matlines(new["speed"], band := r.predict(fit, new, interval="pred"), lty=[1, 2, 2], col=2)
    r.legend("topleft", ["data", "fit"], pch=[19, np.nan], lty=[np.nan, 1]).savefig(io.BytesIO())
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("cars.speed", "cars.dist")
    assert ax.get_ylim() == limits == pytest.approx((2 - 0.04 * 118, 120 + 0.04 * 118))
    np.testing.assert_array_equal(dots(), cars)
    (line,) = marks("abline")
    np.testing.assert_allclose(line.get_ydata(), fit.predict({"speed": line.get_xdata()}))
    assert colors.to_hex(line.get_color()) == "#00ff00"
    np.testing.assert_allclose([each.get_ydata() for each in marks("line")], band.T)
    assert [each.is_dashed() for each in marks("line")] == [False, True, True]
    assert [each.get_text() for each in ax.get_legend().get_texts()] == ["data", "fit"]


@pytest.mark.parametrize(
    "arguments",
    [
        (cars,),
        ("dist ~ speed", cars),
        ("~ speed + dist", cars),
        (cars.to_numpy(),),
        ({"y": cars.dist, "x": cars.speed},),
    ],
)
def test_every_way_to_give_coordinates(arguments):
    r.plot(*arguments)
    np.testing.assert_array_equal(dots(), cars)


def test_one_vector_goes_against_positions_from_one():
    assert r.plot([5, None, 7]).axes[0].get_xlabel() == "Index"
    assert dots().tolist() == [[1, 5], [3, 7]]


def test_colours_follow_their_rows_through_subset_and_missing_values():
    shown = air[air.Month < 7].dropna(subset="Ozone")
    for col in (r.factor(air.Month), "Month - 4"):
        r.plot("Ozone ~ Wind", data=air, subset="Month < 7", col=col)
        np.testing.assert_array_equal(dots(), shown[["Wind", "Ozone"]])
        assert inks() == shown.Month.map({5: BLACK, 6: RED}).tolist()


def test_the_panels_of_a_fit_take_a_colour_for_each_row():
    figure = r.plot(fp.lm("Ozone ~ Wind", air), which=[1, 2], col=1 + (air.Month > 6), pch=16, las=1)
    for ax in figure.axes:
        assert inks(ax) == [RED if month > 6 else BLACK for month in air.dropna(subset="Ozone").Month]


@pytest.mark.parametrize(("formula", "intercept", "slope"), [("y ~ 1", 4, 0), ("y ~ x - 1", 0, 2)])
def test_abline_of_one_coefficient(formula, intercept, slope):
    r.plot(data := {"x": [1, 2, 3], "y": [2, 4, 6]})
    r.abline(fp.lm(formula, data))
    x, y = marks("abline")[0].get_data()
    np.testing.assert_allclose(y, intercept + slope * x)


def test_abline_on_log_scales_is_in_log10():
    r.plot(cars, log="xy")
    r.abline(1, 2)
    r.abline(1, 2, untf=True)
    (x, y), (plain_x, plain_y) = (line.get_data() for line in marks("abline"))
    np.testing.assert_allclose(y, 10 * x**2)
    np.testing.assert_allclose(plain_y, 1 + 2 * plain_x)


@pytest.mark.parametrize("step", ["D", "7h"])
def test_abline_of_a_fit_to_dates_or_times(step):
    data = pd.DataFrame({"t": pd.date_range("2020-01-01", periods=9, freq=step), "y": np.arange(9.0)})
    r.plot("y ~ t", data)
    r.abline(fp.lm("y ~ t", data))
    np.testing.assert_allclose(np.interp(dots()[:, 0], *marks("abline")[0].get_data()), data.y, atol=1e-6)


def test_factors_give_bars_boxes_and_spines():
    def heights():
        return [np.ptp(path.vertices[:, 1]) for path in marks("bars")[0].get_paths()]

    r.plot(r.factor(["a", "b", "b"]))
    assert heights() == [1, 2]
    r.plot("Sepal.Width ~ Species", iris)
    assert [line.get_ydata()[0] for line in marks("median")] == [3.4, 2.8, 3.0]
    r.plot("b ~ a", {"a": list("uuuuvv"), "b": list("pqqqpq")})
    assert heights() == [0.25, 0.75, 0.5, 0.5]


def test_a_histogram_of_uneven_cells_shows_densities():
    assert r.hist(cars.dist, [0, 20, 120]).figure.axes[0].get_ylabel() == "Density"
    assert [path.vertices[:, 1].max() for path in marks("bars")[0].get_paths()] == pytest.approx([0.01, 0.008])


def test_pairs_has_the_row_variable_going_up():
    axes = r.pairs(iris, upper_panel=None, col=iris.Species).axes
    np.testing.assert_array_equal(dots(axes[5]), iris[["Sepal.Length", "Sepal.Width"]])
    assert inks(axes[5])[::50] == [BLACK, RED, GREEN]
    assert sum(ax.get_visible() for ax in axes) == 15


def test_a_divided_page_takes_any_plot_and_then_turns():
    old = r.par(mfcol=[2, 2], mar=[4, 4, 1, 1])
    page = r.plot(fit, which=[1, 2])
    assert r.qqnorm(cars.dist) is r.termplot(fit) is page
    assert [ax.get_subplotspec().num1 for ax in page.axes] == [0, 2, 1, 3]
    assert r.plot(cars) is not page
    r.par(old)
    assert r.plot(cars) is not r.plot(cars)


def test_blank_axes_of_the_user_are_used_once():
    figure, _ = pyplot.subplots()
    assert r.plot(cars, type="n") is figure
    assert r.plot(cars) is not figure


def test_qqline_joins_the_quartiles():
    r.qqnorm(cars.dist, datax=True)
    r.qqline(cars.dist, datax=True, col=2)
    (line,) = marks("reference")
    assert (*line.get_xy1(), *line.get_xy2()) == pytest.approx((26, -0.6744898, 56, 0.6744898))


def test_text_stays_text_and_settings_stay_put():
    before, name = dict(pyplot.rcParams), r"$\nonsense{$"
    r.plot(cars, main=name, xlab=name, sub=name, pch="$")
    r.text(10, 50, name)
    r.legend("top", [name], title=name).savefig(io.BytesIO())
    r.pairs({name: [1, 2], "b": [2, 1]}, main=name).savefig(io.BytesIO())
    r.boxplot({name: [1, 2], "b": [2, 1]}).figure.savefig(io.BytesIO())
    assert pyplot.gca().get_xticklabels()[0].get_text() == name
    assert dict(pyplot.rcParams) == before


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.lines([1, 2]), "none is open"),
        (lambda: r.plot([1, 2], [1, 2, 3]), "one length"),
        (lambda: r.plot(cars.speed, cars.dist[::-1]), "by position or by label"),
        (lambda: r.plot(cars, col="bleu"), "not a colour"),
        (lambda: r.plot(cars, color="red"), "Did you mean `col`"),
        (lambda: r.plot(cars, type="z"), "`type`"),
        (lambda: r.plot(cars, xlim=[0, 30], log="x"), "positive"),
        (lambda: r.plot(["1.5", "?", "2.5"], [1, 2, 3]), "numbers read as text"),
        (lambda: r.plot([np.nan]), "no finite point"),
        (lambda: r.abline(1), "slope"),
        (lambda: r.hist(iris.Species), "factor"),
        (lambda: r.hist([1, 2], 1e9), "1,000,000"),
        (lambda: r.boxplot("y ~ x", {"x": range(2000), "y": range(2000)}), "limit"),
        (lambda: r.pairs(np.ones((2, 21))), "2 to 20"),
        (lambda: r.par(mfrow=[2]), "rows and of columns"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(fp.FormulapiError, match=message):
        call()


def test_the_panels_of_a_fit_may_be_chosen_by_an_abbreviation():
    assert [ax.get_title() for ax in r.plot(fit, whi=2, id=1).axes] == ["Q-Q Residuals"]
    with pytest.raises(fp.FormulapiError, match="twice"):
        r.plot(fit, 1, whi=2)


def test_abline_of_a_mixed_model_is_that_of_its_fixed_effects():
    trees = fp.data("Loblolly")
    mixed = fp.lmer("height ~ age + (1 | Seed)", trees)
    r.plot("height ~ age", trees)
    r.abline(mixed)
    x, y = marks("abline")[0].get_data()
    np.testing.assert_allclose(y, mixed.coef.iloc[0] + mixed.coef.iloc[1] * x)
