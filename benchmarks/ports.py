"""Counts how many of a folder's R scripts port whole, by `formulapi port --check` on a copy of the folder.

Usage: python benchmarks/ports.py FOLDER   (needs `Rscript` on the PATH; it runs the scripts, so trust them)
"""

import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from tabulate import tabulate

from formulapi.porting.check import compare
from formulapi.porting.files import port_file


def outcome(script):
    translation, _ = port_file(script, None)
    if translation.as_port().left:
        return "statements are left, and marked"
    difference = compare(translation, script.parent).difference
    print(script.name, difference or "agrees", file=sys.stderr)
    if "stops here" in difference:
        return "an error stops it"
    if "R prints" in difference:
        return "a printed number differs"
    return "a variable differs" if difference else "every variable and printed number agrees"


if __name__ == "__main__":
    found = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for script in sorted(shutil.copytree(Path(sys.argv[1]), Path(scratch, "scripts")).glob("*.R")):
            found[outcome(script)].append(script.stem)
    print(tabulate([(name, len(scripts)) for name, scripts in sorted(found.items())], ["Outcome", "Scripts"]))
