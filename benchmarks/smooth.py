"""Times gam and smooth_spline beside R, in processor time, from the data to the summary.

Usage: OMP_NUM_THREADS=1 python benchmarks/smooth.py [ROWS ...]   (needs `Rscript` on the PATH, with mgcv and gam)
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special
from tabulate import tabulate

import formulapi as fp
from formulapi import r

FOUR = "s(a) + s(b) + s(c) + s(d)"
MODELS = {  # the formula, the family, the method, and the most rows
    "four smooths, REML": (f"y ~ {FOUR}", "gaussian", "REML", None),
    "four smooths, logistic": (f"event ~ {FOUR}", "binomial", "REML", None),
    "four smooths, GCV": (f"y ~ {FOUR}", "gaussian", "GCV.Cp", None),
    "negative binomial": ("count ~ s(a) + s(b)", "nb", "REML", 20_000),
    "tensor product": ("y ~ te(a, c) + s(b)", "gaussian", "REML", 20_000),
    "thin plate surface": ("y ~ s(a, c)", "gaussian", "REML", 20_000),
    "s(x, df)": ("y ~ s(a, 4) + s(b, 4) + s(c, 6)", "gaussian", None, None),
}
R_TIMER = """
d <- read.csv(commandArgs(TRUE)[1])
timed <- function(call) {
  eval(call, list(d = d[1:200, ])); runs <- 0; start <- sum(proc.time()[1:2])
  while ((spent <- sum(proc.time()[1:2]) - start) < 0.2) { eval(call); runs <- runs + 1 }
  cat(spent / runs, "\\n")
}
"""


def make_data(rows):
    random = np.random.default_rng(rows)
    data = pd.DataFrame(random.random((rows, 4)), columns=list("abcd"))
    a, b, c, _ = data.to_numpy().T  # the test functions of Gu and Wahba (1991)
    mean = 2 * np.sin(np.pi * a) + np.exp(2 * b) + 2e5 * c**11 * (1 - c) ** 6 + 1e4 * c**3 * (1 - c) ** 10
    counts = random.negative_binomial(3, 3 / (3 + np.exp(mean / 5)))
    return data.assign(y=random.normal(mean, 2), event=random.binomial(1, special.expit(mean / 3 - 2.6)), count=counts)


def seconds(call, data):
    call(data[:200])
    start, runs = time.process_time(), 0
    while (spent := time.process_time() - start) < 0.2:
        call(data)
        runs += 1
    return spent / runs


def r_seconds(package, call, path):
    code = f"suppressMessages(library({package})); {R_TIMER} timed(quote({call}))"
    (script := path.with_suffix(".R")).write_text(code)
    return float(subprocess.run(["Rscript", script, path], capture_output=True, text=True, check=True).stdout)


def summarised(gam, formula, family, options, data):
    return gam(formula, family, data, **options).summary()


def rows_of(data, path):
    for name, (formula, family, method, most) in MODELS.items():
        if len(data) <= (most or len(data)):
            options = {"method": method} if method else {}
            call = f"summary(gam({formula}, {family}, d{f', method = {method!r}' if method else ''}))"
            theirs = r_seconds("mgcv" if method else "gam", call, path)
            jobs = (partial(summarised, each, formula, family, options) for each in (r.gam, fp.gam))
            yield name, len(data), theirs, *(theirs / seconds(job, data) for job in jobs)
    theirs = r_seconds("stats", "smooth.spline(d$c, d$y)", path)
    yield "smooth_spline", len(data), theirs, *[theirs / seconds(lambda d: fp.smooth_spline(d.c, d.y), data)] * 2


if __name__ == "__main__":
    found = []
    with tempfile.TemporaryDirectory() as folder:
        for rows in map(int, sys.argv[1:] or [200, 10_000, 100_000]):
            (data := make_data(rows)).to_csv(path := Path(folder, "data.csv"), index=False)
            found += rows_of(data, path)
    print(tabulate(found, ["Model", "Rows", "R, seconds", "formulapi.r, times faster", "formulapi"], floatfmt=".3g"))
