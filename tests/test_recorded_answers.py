"""Every R script in oracle/scripts, ported to Python, gives the answers recorded from R."""

from pathlib import Path

import pytest

from tests.oracle.replay import faults

ORACLE = Path(__file__).parent / "oracle"


@pytest.mark.parametrize("name", sorted(script.stem for script in ORACLE.glob("scripts/*.R")))
def test_script_gives_the_answers_of_r(name):
    found = faults(ORACLE / "expected" / f"{name}.json")
    assert not found, "\n\n".join(found[:20])
