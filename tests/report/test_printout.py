import io
import sys
import warnings

import pytest

import formulapi as fp
from formulapi._support import progress
from formulapi.report.printout import show

HOSTILE = "<script>$a_b$ | *c* & \\input{x} [y]"


@pytest.fixture
def summary():
    plants = fp.data("PlantGrowth")
    plants["group"] = plants["group"].cat.rename_categories({"trt1": HOSTILE})
    return fp.lm("weight ~ group + I(weight < 5)", plants).summary()


def test_users_text_stays_text_in_html(summary):
    for page in (summary._repr_html_(), summary.to_html()):
        assert "<script>" not in page
        assert "group&lt;script&gt;$a_b$" in page
    assert "I(weight &lt; 5)" in summary._repr_html_().partition("<table")[0]


def test_users_text_stays_text_in_markdown(summary):
    assert r"group\<script\>\$a\_b\$ \| \*c\* \& \\input{x} \[y\]" in summary.to_markdown()


def test_users_text_stays_text_in_latex(summary):
    expected = r"\textless{}script\textgreater{}\$a\_b\$ \textbar{} {*}c{*} \& \textbackslash{}input\{x\} {[}y]"
    assert expected in summary.to_latex()


def test_exports_keep_the_printed_digits_and_the_frame_keeps_all():
    table = fp.lm("dist ~ speed", fp.data("cars")).summary()
    assert all("1.49e-12" in export for export in (table.to_markdown(), table.to_latex(), table.to_html()))
    assert table.to_frame().loc["speed", "Estimate"] == pytest.approx(3.93240875912409, rel=1e-14)


@pytest.mark.parametrize("encoding", ["ascii", "cp437", "latin-1"])
def test_a_console_without_curly_quotes_gets_straight_ones(encoding, monkeypatch):
    console = io.TextIOWrapper(io.BytesIO(), encoding)
    monkeypatch.setattr(sys, "stdout", console)
    print(fp.lm("dist ~ 速さ", fp.data("cars").rename(columns={"speed": "速さ"})).summary(), flush=True)
    assert b"0 '***' 0.001" in console.buffer.getvalue()


def test_the_call_shows_the_callers_name_for_the_data():
    cars = alias = fp.data("cars")
    assert "data = cars)" in str(fp.lm("dist ~ speed", cars))
    assert "data = alias)" in str(fp.lm("dist ~ speed", alias))
    assert "data = data)" in str(fp.lm("dist ~ speed", cars.head(20)))
    assert "data = cars, weights = speed)" in str(fp.lm("dist ~ 1", cars).update(weights="speed"))


CONTROLS, SPELLED = "b\x1b[2J\n\t\x85\u202e", r"b\033[2J\n\t\u0085\u202e"


def fit_with_level(level):
    return fp.lm("y ~ g", {"y": [1, 2, 3, 5.0], "g": ["a", "a", level, level]})


def test_control_characters_print_as_their_spelling_would():
    fit, plain = fit_with_level(CONTROLS), fit_with_level(SPELLED)
    assert str(fit) == str(plain)
    for export in ("__str__", "_repr_html_", "to_markdown", "to_latex", "to_html"):
        assert getattr(fit.summary(), export)() == getattr(plain.summary(), export)()
    assert f"g{CONTROLS}" in fit.coef


def test_control_characters_are_escaped_in_plots():
    assert fit_with_level(CONTROLS).plot_fit().axes[0].get_xticklabels()[1].get_text() == SPELLED


def test_control_characters_are_escaped_in_messages():
    with pytest.raises(fp.FormulapiError) as error:
        fp.lm("y ~ `speed\x1b`", {"y": [1, 2], "speed\r\n": [1, 2]})
    assert str(error.value).isprintable()
    with pytest.warns(fp.FormulapiWarning) as caught:
        warnings.warn(CONTROLS, fp.FormulapiWarning, stacklevel=1)
    assert str(caught[0].message) == SPELLED


@pytest.mark.parametrize("is_closed", [False, True])
@pytest.mark.parametrize("name", ["stdout", "stderr"])
def test_no_console_is_needed(name, is_closed, summary, monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO())
    stream.close()
    monkeypatch.setattr(sys, name, stream if is_closed else None)
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 0)
    show(summary)
    assert list(progress.progress(range(3), "Counting")) == [0, 1, 2]
