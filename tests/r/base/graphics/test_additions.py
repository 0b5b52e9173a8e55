"""What shapes, margins, bars and layouts put on matplotlib's axes."""

import numpy as np
import pytest
from matplotlib import colors, pyplot

import formulapi as fp
from formulapi import r
from tests.r.base.graphics.test_base_graphics import RED, dots, marks

cars, mtcars = fp.data("cars"), fp.data("mtcars")
counts = r.table(mtcars.am, mtcars.cyl)


@pytest.fixture(autouse=True)
def draws_and_resets():
    yield
    if pyplot.get_fignums():
        pyplot.gcf().canvas.draw()
    r.dev_off()


def bars():
    """The left, bottom, right and top of each."""
    return np.array([each.get_extents().extents for each in marks("bars")[-1].get_paths()])


def names(axis):
    return [each.get_text() for each in axis.get_ticklabels()]


def test_additions_stand_where_asked_and_leave_the_limits():
    ax = r.plot(cars).axes[0]
    limits = ax.axis()
    r.segments([5, 6], 0, y1=[10, 500], col=2)
    r.arrows([5, 5], 0, [9, 5], 0, angle=90, code=3)
    r.rect(1, 2, 300, 4)
    r.polygon([5, 6, 7, np.nan, 8, 9, 90], [1, 2, 1, np.nan, 1, 2, 1], col=[2, 3])
    r.rug([7, 70])
    r.axis(1, at=[10, 100])
    r.grid(4, np.nan)
    assert ax.axis() == limits
    np.testing.assert_array_equal(marks("segments")[0].get_segments(), [[[5, 0], [5, 10]], [[6, 0], [6, 500]]])
    np.testing.assert_array_equal(bars(), [[1, 2, 300, 4]])
    assert [len(marks(gid)) for gid in ("arrow", "polygon", "grid")] == [1, 2, 3]
    assert colors.to_hex(marks("polygon")[0].get_facecolor()) == RED
    assert set(marks("rug")[0].get_xdata()) == {7, 70}


def test_segments_go_by_the_levels_of_boxes():
    r.boxplot("mpg ~ cyl", mtcars)
    r.segments("4", 20, "8", 20)
    np.testing.assert_array_equal(marks("segments")[0].get_segments(), [[[1, 20], [3, 20]]])


def test_stacked_bars_have_a_legend_in_their_own_order():
    r.barplot(counts, legend=True, col=[2, 3])
    np.testing.assert_allclose(bars()[:2], [[0.2, 0, 1.2, 3], [0.2, 3, 1.2, 11]])
    assert names(pyplot.gca().xaxis) == ["4", "6", "8"]
    assert [each.get_text() for each in pyplot.gca().get_legend().get_texts()] == ["1", "0"]
    assert [colors.to_hex(each) for each in marks("bars")[0].get_facecolor()[::2]] == [RED] * 3


def test_flat_groups_of_bars_are_named_at_their_middles():
    r.barplot(counts, beside=True, horiz=True)
    np.testing.assert_allclose(bars()[:2], [[0, 1, 3, 2], [0, 2, 8, 3]])
    assert pyplot.gca().get_yticks().tolist() == [2, 5, 8]


def test_text_in_the_margins_stays_text():
    ax = r.plot(cars, axes=False).axes[0]
    r.axis(1, [10, 20], ["$a$", "b"])
    r.mtext("$\\x$", side=4)
    r.title("$\\x$", outer=True)
    r.box()
    assert names(ax.xaxis) == ["$a$", "b"]
    assert not any(each.get_parse_math() for each in [*ax.get_xticklabels(), *ax.texts, *ax.figure.texts])
    assert all(spine.get_visible() for spine in ax.spines.values())


def test_a_density_is_drawn_by_plot_and_lines():
    estimate = r.density(cars.dist)
    r.plot(estimate)
    r.lines(estimate)
    np.testing.assert_array_equal([each.get_ydata() for each in marks("line")], [estimate.y] * 2)


def test_a_strip_chart_stacks_ties():
    r.stripchart([3, 3, 5], method="stack", vertical=True)
    assert dots()[:, 1].tolist() == [3, 3, 5]
    assert dots()[1, 0] > dots()[0, 0] == dots()[2, 0] == 1


def test_a_layout_spans_cells_until_the_device_is_off():
    r.layout(r.matrix([1, 2, 1, 3], 2))
    page, *others = (r.plot(cars) for _ in range(4))
    assert [each is page for each in others] == [True, True, False]
    assert [len(ax.get_subplotspec().colspan) for ax in page.axes] == [2, 1, 1]
    r.dev_off()
    assert r.par("mfrow") == (1, 1)


def test_par_new_overlays_one_plot():
    figure = r.plot(cars)
    r.par(new=True)
    assert r.plot([1, 2]) is figure
    assert figure.axes[0].get_subplotspec() == figure.axes[1].get_subplotspec()
    assert r.plot([1, 2]) is not figure


def test_a_matrix_of_one_row_or_column_is_a_vector():
    r.plot(r.matrix([1, 2]), r.matrix([3, 4], 1))
    assert dots().tolist() == [[1, 3], [2, 4]]


def test_a_smooth_panel_leaves_out_missing_values():
    air = fp.data("airquality")[["Ozone", "Wind"]]
    ax = r.pairs(air, panel=r.panel_smooth).axes[2]
    np.testing.assert_allclose(marks("line", ax)[0].get_ydata(), r.lowess(air.dropna()).y)


def test_parameters_may_be_abbreviated():
    r.plot([1, 2], ty="l", lw=3, family="serif")
    assert marks("line")[0].get_linewidth() == 3


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: r.segments(1, 2), "other end"),
        (lambda: r.axis(5), "from 1 to 4"),
        (lambda: r.axis(1, [1, 2], ["a"]), "one for each"),
        (lambda: r.barplot([1, 2], names_arg=["a"]), "one for each"),
        (lambda: r.barplot([1, 2], offset=1), "no argument"),
        (lambda: r.barplot([]), "vector or a matrix"),
        (lambda: r.pie([1, -1]), "0 or more"),
        (lambda: r.curve("x^2"), "needs a function"),
        (lambda: r.curve(lambda x: 1), "one length"),
        (lambda: r.layout([[1, 3, 3]]), "every number"),
        (lambda: r.legend("top", ["a"], colour=1), "no argument"),
    ],
)
def test_bad_input_is_refused(call, words):
    r.plot(cars)
    with pytest.raises(fp.FormulapiError, match=words):
        call()
