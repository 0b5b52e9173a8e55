"""Records R's values for the generated programs and for cases.R. Usage: python -m tests.porting.record [RSCRIPT]"""

import gzip
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from .generate import PRELUDE, programs

HERE = Path(__file__).parent
SEED, COUNT = 2027, 150


def in_r(statements, rscript="Rscript"):
    """For each program, the statements that R accepts, with their variables and values."""
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "given.json"), Path(folder, "found.json")
        given.write_text(json.dumps({"prelude": PRELUDE, "programs": statements}))
        subprocess.run([rscript, HERE / "record.R", given, found], check=True, stdout=subprocess.DEVNULL)
        return json.loads(found.read_text())


def written_cases():
    """Each paragraph of cases.R is a program that leaves its answer in `r`."""
    return [[("r", each)] for each in re.split(r"\n\n+", (HERE / "cases.R").read_text().strip())[1:]]


if __name__ == "__main__":
    recorded = {
        "generated": in_r(programs(SEED, COUNT), *sys.argv[1:]),
        "written": in_r(written_cases(), *sys.argv[1:]),
    }
    refused = [case for case, found in zip(written_cases(), recorded["written"], strict=True) if not found]
    assert not refused, f"R refuses {refused}"
    (HERE / "recorded.json.gz").write_bytes(gzip.compress(json.dumps(recorded).encode(), mtime=0))
