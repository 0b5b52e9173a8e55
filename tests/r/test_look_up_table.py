"""The manual's look-up table names all of `formulapi.r`, and nothing that it lacks."""

import re
from pathlib import Path

from formulapi import r

PAGE = (Path(__file__).parents[2] / "docs" / "porting.md").read_text(encoding="utf-8")
PROVIDED = {*r.__all__, "df", "dt"}


def first_cells(heading):
    rows = PAGE.partition(f"\n| {heading} |")[2].partition("\n\n")[0].splitlines()[2:]
    return " ".join(row.split("|")[1] for row in rows)


def functions_in(text):
    return {name.replace(".", "_") for name in re.findall(r"`([A-Za-z][\w.]*)[`(]", text)}


def test_the_table_lists_exactly_what_is_provided():
    assert functions_in(first_cells("R, and `formulapi.r`")) == PROVIDED


def test_what_is_said_to_be_missing_is_missing():
    # An entry that is followed by its arguments, or that follows "in", lacks only an option; after a colon is advice.
    entries = re.findall(r"(?m)^- ([^:\n]*)", PAGE.partition("## Not supported")[2])
    missing = functions_in(re.sub(r"`[\w.]+\(.*?`|in `\w+`", "", " ".join(entries)))
    assert "barplot" in missing
    assert not missing & PROVIDED
