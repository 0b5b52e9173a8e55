"""Ported programs leave R's values, as record.py recorded them."""

import gzip
import json
from collections import Counter

import pytest

from .generate import programs
from .record import COUNT, HERE, SEED, written_cases
from .replay import replayed

RECORDED = json.loads(gzip.decompress((HERE / "recorded.json.gz").read_bytes()))


def test_the_record_is_of_todays_programs():
    assert [[code for _, code, _ in each] for each in RECORDED["written"]] == [
        [code] for ((_, code),) in written_cases()
    ]
    for accepted, program in zip(RECORDED["generated"], programs(SEED, COUNT), strict=True):
        assert {code for _, code, _ in accepted} <= {code for _, code in program}


@pytest.mark.parametrize("program", RECORDED["written"], ids=lambda program: program[0][1][:40])
def test_a_written_case_has_rs_value(program):
    ((verdict, _, details),) = replayed(program)
    assert verdict == "equal", details


def test_generated_programs_never_differ_and_seldom_stop():
    outcomes = [each for program in RECORDED["generated"] for each in replayed(program)]
    assert [each for each in outcomes if each[0] == "different"] == []
    assert Counter(verdict for verdict, *_ in outcomes)["equal"] > 0.96 * len(outcomes) > 500
