"""Times ivreg, feols, fepois and plm beside R, through both namespaces, and measures memory.

Usage: python benchmarks/panel/speed.py [--rscript PATH] [--only TEXT] [--repeats N]
       python benchmarks/panel/speed.py --memory ROWS

Each job fits and makes its summary's text. Ratios are R's time over ours, by the clock and by processor time; fixest
gets two threads on large tables.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from tabulate import tabulate

import formulapi as fp
from formulapi import r

BY_FIRM, INDEX = {"cluster": "~ firm"}, {"index": ["worker", "year"]}
# name: function, formula, options, rows, the share of rows away from the worker's own firm
JOBS = {
    "feols": ("feols", "y ~ x + x2 | worker + firm", BY_FIRM, 1_000_000, 1),
    "fepois": ("fepois", "k ~ x + x2 | worker + firm", BY_FIRM, 1_000_000, 1),
    "feols, few move": ("feols", "y ~ x + x2 | worker + firm", BY_FIRM, 1_000_000, 0.01),
    "few move, fepois": ("fepois", "k ~ x + x2 | worker + firm", BY_FIRM, 1_000_000, 0.01),
    "feols, three factors": ("feols", "y ~ x + x2 | worker + firm + year", BY_FIRM, 1_000_000, 0.2),
    "feols, instruments": ("feols", "y ~ x | worker + year | e ~ z", BY_FIRM, 1_000_000, 1),
    "ivreg": ("ivreg", "y ~ x + x2 | e | z", {}, 200_000, 1),
    "plm within": ("plm", "y ~ x + lag(x2)", INDEX, 200_000, 1),
    "plm random": ("plm", "y ~ x + x2", {**INDEX, "model": "random"}, 200_000, 1),
    "small feols": ("feols", "y ~ x + x2 | worker + year", {"cluster": "~ worker"}, 400, 1),
    "small fepois": ("fepois", "k ~ x + x2 | worker + year", {"cluster": "~ worker"}, 400, 1),
    "small ivreg": ("ivreg", "y ~ x + x2 | e | z", {}, 400, 1),
    "small plm": ("plm", "y ~ x + x2", {**INDEX, "model": "random"}, 400, 1),
}


def jobs_table(rows, moving):
    """Ten years of each worker, in random order, with 200 rows to a firm. A rare mover goes to a nearby firm."""
    random, workers, firms = np.random.default_rng(1), rows // 10, max(rows // 200, 5)
    worker, year = np.divmod(random.permutation(rows), 10)
    home = random.integers(firms, size=workers)[worker]
    away = (home + random.integers(1, 4, rows)) % firms if moving < 0.1 else random.integers(firms, size=rows)
    firm = np.where(random.random(rows) < moving, away, home)
    effects = random.normal(size=workers)[worker] + random.normal(size=firms)[firm]
    x, x2, z, u = random.normal(size=(4, rows))
    x, e = x + effects / 2, z + u / 2
    columns = {"y": x + x2 + e + effects + u, "k": random.poisson(np.exp((x + effects) / 4)), "x": x, "x2": x2}
    return pd.DataFrame({"worker": worker, "firm": firm, "year": year, **columns, "e": e, "z": z})


def least_times(job, repeats):
    times = []
    for _ in range(repeats):
        clock, processor = time.perf_counter(), time.process_time()
        job()
        times.append((time.perf_counter() - clock, time.process_time() - processor))
    return np.min(times, axis=0)


def r_times(rscript, name, data, repeats):
    function, formula, options, rows, _ = JOBS[name]
    values = {
        key: f"c({json.dumps(each)[1:-1]})" if isinstance(each, list) else each if "~" in each else repr(each)
        for key, each in options.items()
    }
    call = f"{function}({formula}, data = d{''.join(f', {key} = {value}' for key, value in values.items())})"
    threads = "2" if rows > 1000 else "1"  # on a few rows, threads only wait
    with tempfile.NamedTemporaryFile() as file:
        data.to_numpy(float).T.tofile(file.name)
        arguments = [file.name, ",".join(data), str(rows), call, str(repeats)]
        printed = subprocess.check_output(
            [rscript, Path(__file__).with_name("peer.R"), *arguments],
            text=True,
            env=os.environ | {"OMP_NUM_THREADS": threads},
        )
    return np.array(printed.split()[-2:], float)


def row_of(name, rscript, repeats):
    function, formula, options, rows, moving = JOBS[name]
    data = jobs_table(rows, moving)
    theirs, row = r_times(rscript, name, data, 1 if moving < 0.1 else repeats), [name, rows]
    for namespace in (r, fp):
        fit = getattr(namespace, function)
        ours = least_times(
            lambda fit=fit: str(fit(formula, data, **options).summary()), repeats * (10 if rows < 1000 else 1)
        )
        row += [1000 * ours[0], *theirs / ours]
    return [*row, 1000 * theirs[0]]


def memory_row(name, rows):
    function, formula, options, _, moving = JOBS[name]
    data = jobs_table(rows, moving)
    tracemalloc.start()
    str(getattr(fp, function)(formula, data, **options))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return name, rows, peak / 1e6, peak / rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--only", default="", help="only the jobs whose name starts with this")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--memory", type=int, help="measure the peak at this many rows and at a tenth of them")
    given = parser.parse_args()
    warnings.simplefilter("ignore", fp.FormulapiWarning)
    if given.memory:
        found = [memory_row(name, rows) for name in ("feols", "fepois") for rows in (given.memory // 10, given.memory)]
        print(tabulate(found, ["job", "rows", "peak MB", "bytes a row"], floatfmt=".0f"))
    else:
        found = [row_of(name, given.rscript, given.repeats) for name in JOBS if name.startswith(given.only)]
        headers = ["job", "rows", "r ms", "clock", "processor", "fp ms", "clock", "processor", "R ms"]
        print(tabulate(found, headers, floatfmt=".1f"))
