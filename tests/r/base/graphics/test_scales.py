"""What is added to a plot stands on the scale that the plot has, and each mark has its own row's look."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import colors, pyplot
from matplotlib.dates import date2num

import formulapi as fp
from formulapi import r

data = pd.DataFrame({"g": list("cab" * 4), "x": np.arange(1.0, 13), "y": np.arange(12.0) ** 1.5})
factors = data.astype({"g": "category"})
ZONES = [None, "Europe/Paris"]


def last(gid):
    return [each for each in pyplot.gca().get_children() if each.get_gid() == gid][-1]


def across():
    return last("data").get_offsets()[:, 0].tolist()


def inks():
    return [colors.to_hex(each) for each in last("data").get_edgecolor()]


def in_time(zone):
    return data.assign(t=pd.date_range("2020-01-01", periods=12, freq="31h", tz=zone))


@pytest.mark.parametrize(
    ("start", "places"),
    [
        (lambda: r.plot("y ~ g", data), [1, 3]),
        (lambda: r.boxplot("y ~ g", data, at=[2, 4, 7], names=list("ABC")), [2, 7]),
        (lambda: r.plot("y ~ g", data.assign(g=pd.Categorical(data.g, list("cba")))), [3, 1]),
        (lambda: r.plot(data.g), [0.7, 3.1]),
        (lambda: fp.lm("y ~ g", data).plot_fit(), [0, 2]),
    ],
)
def test_levels_stand_at_their_own_box(start, places):
    start()
    r.points("y ~ g", data, subset="g == 'c'")
    assert across() == pytest.approx([places[1]] * 4)
    r.points(pd.Categorical(["a", "c"]), [1, 2])
    assert across() == pytest.approx(places)
    r.points(pd.Series({"c": 1, "a": 2}))
    assert across() == pytest.approx(places[::-1])
    assert r.abline(v="c").axes[0].lines[-1].get_xdata()[0] == pytest.approx(places[1])
    assert r.text("c", 1, "here").axes[0].texts[-1].xy[0] == pytest.approx(places[1])
    with pytest.raises(fp.FormulapiError, match="which the plot lacks"):
        r.points(["a", "d"], [1, 2])


def test_the_boxes_own_variable_goes_by_its_levels_though_it_is_a_number():
    mtcars = fp.data("mtcars")
    r.boxplot("mpg ~ am", mtcars)
    for formula in "mpg ~ am", "mpg ~ I(am + 1)":
        r.points(formula, mtcars)
        assert across() == (mtcars.am + 1).tolist()


def test_looks_run_on_through_the_lines_and_text_repeats_a_coordinate():
    ax = r.plot([1, 4, 9]).axes[0]
    r.abline(0, 1, h=2, v=[1, 2], lwd=[1, 2, 3, 4])
    assert [each.get_linewidth() for each in ax.lines] == [1, 2, 3, 4]
    r.text([1, 2], 5, ["a", "b"])
    assert [tuple(each.xy) for each in ax.texts] == [(1, 5), (2, 5)]
    r.text([1, 2], [3, 4], ["a", "b", "c"])
    assert [tuple(each.xy) for each in ax.texts[2:]] == [(1, 3), (2, 4), (1, 3)]


def test_one_coordinate_of_a_legend_is_its_height():
    ax = r.plot([1, 4, 9]).axes[0]
    r.legend(7, legend=["a"])
    assert ax.transData.inverted().transform(ax.get_legend().get_bbox_to_anchor().p0) == pytest.approx([1, 7])


@pytest.mark.parametrize("zone", ZONES)
def test_a_smooth_of_dates_lies_over_them(zone):
    table = in_time(zone)
    r.plot(table.t, table.y)
    for smooth in r.lowess(table.t, table.y), r.lowess(table.set_index("t").y):
        assert r.lines(smooth).axes[0].lines[-1].get_xdata() == pytest.approx(across(), abs=1e-6)


def test_boxes_that_lie_down_or_are_added():
    r.boxplot("y ~ g", data, horizontal=True)
    assert r.abline(h="b").axes[0].lines[-1].get_ydata()[0] == 2
    r.boxplot("y ~ g", data)
    r.boxplot("y ~ g", data, subset="g == 'c'", add=True)
    assert np.mean(last("median").get_xdata()) == 3


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize(
    "start",
    [
        lambda d: r.plot("y ~ t", d),
        lambda d: r.hist(d.t),
        lambda d: r.boxplot("t ~ g", d, horizontal=True),
        lambda d: r.matplot(d.set_index("t")[["x", "y"]]),
    ],
)
def test_a_date_in_any_form_stands_at_that_date(start, zone):
    start(in_time(zone))
    ax, day = pyplot.gca(), pd.Timestamp("2020-01-09", tz=zone)
    assert date2num(day) - 15 < ax.get_xlim()[0] < date2num(day) < ax.get_xlim()[1] < date2num(day) + 15
    for given in day, "2020-01-09", day.timestamp() / (1 if zone else 86400):  # the last is R's number for it
        r.abline(v=given)
        r.points(given, 1)
        assert [ax.lines[-1].get_xdata()[0], *across()] == pytest.approx([date2num(day)] * 2, abs=1e-6)


def test_dates_as_limits_and_breaks():
    times, ends = in_time(None).t, ["2020-01-01", "2020-01-05", "2020-02-01"]
    assert r.plot(times, data.y, xlim=ends[:2], xaxs="i").axes[0].get_xlim() == tuple(
        date2num(pd.to_datetime(ends[:2]))
    )
    assert r.hist(times, ends).counts.tolist() == r.hist(times, pd.to_datetime(ends)).counts.tolist() == [4, 8]
    with pytest.raises(fp.FormulapiError, match="time zone"):
        r.points(in_time("UTC").t, data.y)


@pytest.mark.parametrize("of_fit", ZONES)
@pytest.mark.parametrize("of_plot", ZONES)
def test_a_fit_s_line_passes_through_its_predictions(of_fit, of_plot):
    fit = fp.lm("y ~ t", in_time(of_fit))
    r.plot(in_time(of_plot).set_index("t").y.resample("3D").mean())
    line = r.abline(fit).axes[0].lines[-1]
    assert np.interp(date2num(in_time(of_fit).t[5]), *line.get_data()) == pytest.approx(fit.fitted[5])


@pytest.mark.parametrize("zone", ZONES)
def test_calendar_breaks(zone):
    days = pd.date_range("2020-01-15", periods=47, tz=zone)
    assert r.hist(days, "months").counts.tolist() == [17, 29, 1]
    assert r.hist(days, "weeks").counts.tolist() == [5, 7, 7, 7, 7, 7, 7]


def test_a_curve_on_a_log_axis_is_evenly_spaced_on_it():
    r.plot([1, 10_000], [0, 10], log="x")
    assert r.plot(np.log, 1, 10_000, add=True).axes[0].lines[-1].get_xdata()[50] == pytest.approx(100)


def test_a_parameter_may_name_a_column():
    r.plot("y ~ x", factors, col="g")
    assert inks() == ["#61d04f", "#000000", "#df536b"] * 4
    assert [each.get_text() for each in r.text("y ~ x", data, "g", subset="x > 10").axes[0].texts] == ["a", "b"]
    assert len(r.plot("y ~ x", factors, pch="`g`").axes[0].collections) == 3
    r.plot("y ~ x", data.assign(red=3), col="red")  # as in R, a colour's name is the colour
    assert set(inks()) == {"#ff0000"}


def test_looks_and_labels_follow_the_rows_that_are_drawn():
    fit = fp.lm("y ~ x", factors.assign(y=data.y.mask(data.x == 2)))
    wanted = ["#61d04f", "#df536b"] + ["#61d04f", "#000000", "#df536b"] * 3
    for call in (
        lambda: r.plot(fit.fitted, fit.residuals, col=factors.g),
        lambda: r.points(fit.fitted.to_numpy(), fit.residuals, col=factors.g),
        lambda: r.qqnorm(fit.residuals, col=factors.g),
        lambda: r.plot("y ~ x", data.drop(1), col=factors.g),
    ):
        call()
        assert inks() == wanted
    assert [each.get_text() for each in r.text(fit.fitted, fit.residuals, data.g).axes[0].texts][:3] == list("cbc")
    with pytest.raises(fp.FormulapiError, match="12 values for 11 points"):
        r.plot(fit.fitted, fit.residuals, col=factors.g.array)


def test_named_colours_go_by_name():
    named, wanted = {"c": "blue", "b": "red", "a": "black"}, ["#000000", "#ff0000", "#0000ff"]
    ax = r.plot("y ~ g", data, col=named).axes[0]
    assert [colors.to_hex(each.get_facecolor()) for each in ax.patches] == wanted
    box = r.legend("top", list("abc"), text_col=pd.Series(named)).axes[0].get_legend()
    assert [colors.to_hex(each.get_color()) for each in box.get_texts()] == wanted
    r.plot(data.g, col=named)
    assert [colors.to_hex(each) for each in last("bars").get_facecolor()] == wanted
    ax = r.matplot(pd.DataFrame(np.eye(3), columns=list("abc")), type="l", col=named).axes[0]
    assert [colors.to_hex(each.get_color()) for each in ax.lines] == wanted


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.points(data.x, data.y, subset=data.x > 3), "no effect"),
        (lambda: r.boxplot(data.y, subset=data.x > 3), "no effect"),
        (lambda: r.hist(data.y, 3, nclass=5), "no effect"),
        (lambda: r.boxplot("y ~ g", factors, col="g"), "one for each group"),
        (lambda: r.plot("y ~ x", data, col={"a": 1, "b": 2, "c": 3}), "has names"),
        (lambda: r.abline(v="2020-01-01"), "has numbers"),
    ],
)
def test_refusals(call, message):
    r.plot([1, 2])
    with pytest.raises(fp.FormulapiError, match=message):
        call()


def test_an_addition_takes_the_arguments_of_its_plot_and_changes_none():
    shared = {"xlim": (0, 5), "ylim": (1, 9), "log": "y", "main": "first", "xlab": "x"}
    ax = r.plot([1, 2], [2, 3], **shared).axes[0]
    before = ax.get_xlim(), ax.get_ylim(), ax.get_title(), ax.get_yscale()
    for add in r.lines, r.points, r.text:
        add([1, 2], [3, 4], data=data, **shared | {"xlim": (0, 50), "main": "second"})
    assert (ax.get_xlim(), ax.get_ylim(), ax.get_title(), ax.get_yscale()) == before
