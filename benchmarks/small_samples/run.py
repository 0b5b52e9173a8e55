"""Coverage of 95% intervals and size of 5% tests in small designs, with `small_sample` and with R's approximation.

Usage: python benchmarks/small_samples/run.py [MODULE ...] [--trials N] [--only TEXT] [--without-r]

Each other module of this folder has `DESIGNS`, a dict from a design's description to a function of a random generator
and `small_sample`. That simulates and fits one data set, and returns by name whether an interval covered the truth
(names that start with "cover") or a test rejected a true null hypothesis (names that start with "size").
"""

import argparse
import importlib
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from tabulate import tabulate

import formulapi as fp

AIMS = {"cover": (93, 97), "size": (3, 7)}


def percentages(design, trials, small_sample):
    """The share of trials for each name, and the number of fits that were refused."""
    outcomes = []
    for seed in range(trials):
        try:
            outcomes.append(design(np.random.default_rng(seed), small_sample))
        except fp.FormulapiError:
            continue
    return 100 * pd.DataFrame(outcomes, dtype=float).mean(), trials - len(outcomes)


def rows_of(description, design, trials, with_r):
    ours, refused = percentages(design, trials, True)
    theirs = percentages(design, trials, False)[0] if with_r else {}
    for name, share in ours.items():
        low, high = AIMS[name.split()[0]]
        yield description, name, share, theirs.get(name), refused, "" if low <= round(share, 1) <= high else "miss"


if __name__ == "__main__":
    modules = sorted(path.stem for path in Path(__file__).parent.glob("*.py") if path.stem != "run")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", default=modules)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--only", default="", help="only the designs whose description holds this text")
    parser.add_argument("--without-r", action="store_true", help="leave out small_sample=False")
    options = parser.parse_args()
    warnings.simplefilter("ignore", fp.FormulapiWarning)
    for module in options.modules:
        designs = {text: each for text, each in importlib.import_module(module).DESIGNS.items() if options.only in text}
        rows = [row for pair in designs.items() for row in rows_of(*pair, options.trials, not options.without_r)]
        headers = "Design", "Measure", "`small_sample`, %", "R's method, %", "Refused", ""
        print(f"\n{module}, {options.trials} trials\n\n{tabulate(rows, headers, 'github', floatfmt='.1f')}", flush=True)
