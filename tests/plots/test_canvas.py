"""What all figures share."""

import matplotlib
import pandas as pd
from matplotlib import pyplot
from matplotlib.text import Text

import formulapi as fp
from tests.plots import drawn

BROKEN_MATH = r"$\nope{$"


def test_users_text_stays_text_and_settings_stay_as_they_were():
    before = dict(matplotlib.rcParams)
    data = pd.DataFrame(
        {"$y^$": [1, 3, 2, 5, 9, 4], "_x": [1, 2, 3, 4, 6, 5], "_g": [BROKEN_MATH, "_a"] * 3},
        [f"{BROKEN_MATH}{row}" for row in range(6)],
    )
    fit = fp.lm("`$y^$` ~ `_x` + `_g`", data)
    figures = [fit.plot_fit(by="_g"), fit.plot_fit("_g"), fit.plot_fit(at={"_g": BROKEN_MATH}), fit.plot(1)]
    groups, series = fp.aov("`$y^$` ~ `_g`", data), fp.data("Nile").rename(BROKEN_MATH).rename_axis(BROKEN_MATH)
    figures += [groups.plot(5, main=BROKEN_MATH), fp.tukey_hsd(groups).plot(), fp.naive(series.copy()).plot()]
    for figure in [*figures, fp.termplot(fit, 2), fp.qqnorm(series, main=BROKEN_MATH, xlab=BROKEN_MATH)]:
        figure.draw_without_rendering()
        typed = [text for text in figure.findobj(Text) if "$" in text.get_text()]
        assert typed
        assert not any(text.get_parse_math() or text.get_wrap() for text in typed)
    assert drawn.legend(figures[0].axes[0])[:2] == ["_g = _a", f"_g = {BROKEN_MATH}"]
    assert dict(matplotlib.rcParams) == before


def test_figure_shown_as_a_cells_value_is_not_left_to_show_again(monkeypatch):
    figure = fp.qqnorm([1, 2, 4])
    figure._repr_html_()
    assert pyplot.get_fignums() == [figure.number]
    monkeypatch.setattr(pyplot, "get_backend", lambda: "module://matplotlib_inline.backend_inline")
    figure._repr_html_()
    assert not pyplot.get_fignums()
