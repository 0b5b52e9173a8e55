"""The manual's look-up table names all of `formulapi.r`, and nothing that it or `formulapi` lacks."""

import re
from pathlib import Path

import formulapi
from formulapi import r

PAGE = (Path(__file__).parents[2] / "docs" / "from-r" / "function-names.md").read_text(encoding="utf-8")
PROVIDED = {*r.__all__, "df", "dt"}


def block_after(introduction):
    return PAGE.split(f"{introduction}:\n\n")[1].partition("\n\n")[0]


def functions_in(text):
    return {name.replace(".", "_") for name in re.findall(r"`([A-Za-z][\w.]*)[`(]", text)}


def respelled(column):
    return " ".join(row.split("|")[column] for row in block_after("another spelling").splitlines()[2:])


SAME = functions_in(block_after("and in `formulapi`"))
ONLY_IN_R = functions_in(block_after("only in `formulapi.r`"))


def test_the_table_lists_exactly_what_is_provided():
    assert SAME | ONLY_IN_R | functions_in(respelled(1)) == PROVIDED


def test_each_name_is_where_the_table_says():
    public = set(formulapi.__all__)
    assert public >= SAME
    assert public >= set(re.findall(r"`(\w+)`", respelled(2)))
    assert not public & ONLY_IN_R


def test_what_is_said_to_be_missing_is_missing():
    # An entry that is followed by its arguments, or that follows "in", lacks only an option; after a colon is advice.
    entries = re.findall(r"(?m)^- ([^:\n]*)", PAGE.partition("## Not supported")[2])
    missing = functions_in(re.sub(r"`[\w.]+\(.*?`|in `\w+`", "", " ".join(entries)))
    assert "persp" in missing
    assert not missing & PROVIDED
