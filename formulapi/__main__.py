"""The command line: `formulapi port analysis.R`."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from ._support.errors import FormulapiError, escaped
from .porting.files import port_file

WHOLE, PARTIAL, FAILED = range(3)
_MOST_LISTED = 10


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="formulapi", description="R-style formula modelling.")
    command = parser.add_subparsers(dest="command", required=True).add_parser(
        "port",
        help="port an R script to Python",
        epilog="Exits with 0 if all is ported, 1 if statements are left or differ from R, and 2 on an error.",
    )
    command.add_argument("script", type=Path, help="a .R, .Rmd or .qmd file")
    command.add_argument("-o", "--output", type=Path, help="by default the script's name with .py or .ipynb")
    command.add_argument("--check", action="store_true", help="run the script and its port, and compare their numbers")
    given = parser.parse_args(arguments)
    try:
        translation, output = port_file(given.script, given.output)
        port = translation.as_port()
        for left in port.left[:_MOST_LISTED]:
            print(escaped(str(left)))
        print(escaped(f"{output}: {port.count()}"))
        if not given.check:
            return PARTIAL if port.left else WHOLE
        from .porting.check import compare

        comparison = compare(translation, given.script.resolve().parent)
        print(comparison)
        return PARTIAL if port.left or comparison.difference else WHOLE
    except (FormulapiError, OSError) as error:
        print(f"formulapi port: {error}", file=sys.stderr)
        return FAILED


if __name__ == "__main__":
    sys.exit(main())
