"""Times each feature beside R, on the same data, in processor time. Nothing is printed while timing.

Usage: OMP_NUM_THREADS=1 python benchmarks/features/speed.py [WORD]   (only the calls that have this word)

It needs `Rscript` on the PATH, with the packages that `IN_R` loads.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from calls import GROUPS
from scipy.signal import lfilter
from tabulate import tabulate

from formulapi import r

SIZES = (120, 50_000)
IN_R = """
packages <- c("splines", "MASS", "nnet", "nlme", "car", "lmtest", "sandwich", "quantreg", "lmerTest", "emmeans")
suppressMessages(for (package in packages) library(package, character.only = TRUE)); options(warn = -1)
d <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE); fit <- lm(y ~ x + g, d)
suppressMessages(for (call in lapply(commandArgs(TRUE)[-1], str2lang)) {
  if (nrow(d) < 1e4) for (warming in 1:2) eval(call)
  gc(); start <- sum(proc.time()[1:2]); runs <- 0
  while ((spent <- sum(proc.time()[1:2]) - start) < 0.1) { eval(call); runs <- runs + 1 }
  cat(spent / runs, "")
})
"""


def make_data(rows):
    random, places = np.random.default_rng(1), np.arange(rows)
    x, block = random.random(rows), places // 5
    columns = {"x": x, "z": random.normal(size=rows), "block": block, "n": random.negative_binomial(3, 0.5 - x / 4)}
    columns["y"] = random.gamma(5, 1 + x / 2) + random.gamma(2, size=rows)[block]
    columns["series"] = lfilter([1, 0.3], [1, -0.6], random.normal(size=rows))
    factors = {"g": np.array(list("abcde"))[places % 5], "two": random.choice(["no", "yes"], rows)}
    return pd.DataFrame(columns | {name: pd.Categorical(values) for name, values in factors.items()})


def seconds(call, *arguments):
    call(*arguments)
    start, runs = time.process_time(), 0
    while (spent := time.process_time() - start) < 0.1:
        call(*arguments)
        runs += 1
    return spent / runs


def compare(calls, rows, folder):
    """Our milliseconds, and R's time as a multiple of ours."""
    data = make_data(rows)
    data.to_csv(folder / "data.csv", index=False)
    (folder / "time.R").write_text(IN_R)
    theirs = subprocess.check_output(["Rscript", folder / "time.R", folder / "data.csv", *calls], text=True).split()
    ours = np.array([seconds(call, data, r.lm("y ~ x + g", data)) for call in calls.values()])
    return {f"ms, {rows:,} rows": 1000 * ours, f"ratio, {rows:,} rows": np.array(theirs, float) / ours}


def main(word=""):
    warnings.simplefilter("ignore")
    chosen = [(group, text, call) for group, calls in GROUPS.items() for text, call in calls.items() if word in text]
    groups, texts, calls = zip(*chosen, strict=True)
    table = pd.DataFrame(index=texts)
    with tempfile.TemporaryDirectory() as folder:
        for rows in SIZES:
            table = table.assign(**compare(dict(zip(texts, calls, strict=True)), rows, Path(folder)))
    print(tabulate(table, "keys", floatfmt=".2f"))
    print(table.filter(like="ratio").groupby(list(groups)).agg(["min", "median", "max"]).round(2).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
