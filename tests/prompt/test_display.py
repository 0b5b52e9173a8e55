"""What a notebook shows."""

import re

import pytest

import formulapi as fp

IRIS = fp.data("iris")


def test_text_blocks_ask_for_a_fixed_width_font():
    blocks = re.findall(r"<pre[^>]*>", fp.lm("Sepal.Length ~ Species", IRIS).summary()._repr_html_())
    assert ["monospace" in block and "white-space: pre" in block for block in blocks] == [True, True]


@pytest.mark.parametrize(
    ("rows", "options", "kinds"),
    [
        (100, {}, {"confidence", "prediction"}),
        (150, {}, {"confidence"}),
        (150, {"interval": "prediction"}, {"prediction"}),
    ],
)
def test_three_groups_get_one_band_each(rows, options, kinds):
    figure = fp.lm("Sepal.Length ~ Sepal.Width * Species", IRIS[:rows]).plot_fit(by="Species", **options)
    assert {each.get_gid() for each in figure.axes[0].collections} & {"confidence", "prediction"} == kinds
