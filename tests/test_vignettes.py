"""Each vignette runs as a notebook, and its page shows what it prints."""

import re

import pytest

from vignettes.render import HERE, NAMES, render


@pytest.mark.parametrize("name", NAMES)
def test_the_page_is_current(name):
    text, figures = render(name)
    page = (HERE / f"{name}.md").read_text(encoding="utf-8")
    assert text.split() == page.split(), "run: python vignettes/render.py"
    assert all((HERE / path).is_file() for path in figures)
    assert len(re.findall(r"!\[", page)) == len(figures)
