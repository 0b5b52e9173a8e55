import io
import sys

import pytest

import formulapi as fp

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
