"""Times the classical tests and diagnostics beside R, on the same data, in processor time.

Usage: python benchmarks/classical.py [ROWS ...]   (needs `Rscript` on the PATH, with car and lmtest)
"""

import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from tabulate import tabulate

from formulapi import r

CALLS = {
    "var.test(y ~ two, d)": lambda d, fit: r.var_test("y ~ two", d),
    "bartlett.test(y ~ g, d)": lambda d, fit: r.bartlett_test("y ~ g", d),
    "leveneTest(y ~ g, d)": lambda d, fit: r.leveneTest("y ~ g", d),
    "oneway.test(y ~ g, d)": lambda d, fit: r.oneway_test("y ~ g", d),
    "kruskal.test(y ~ g, d)": lambda d, fit: r.kruskal_test("y ~ g", d),
    "wilcox.test(y ~ two, d)": lambda d, fit: r.wilcox_test("y ~ two", d),
    "wilcox.test(d$y, conf.int = TRUE)": lambda d, fit: r.wilcox_test(d.y, conf_int=True),
    "friedman.test(y ~ g | block, d)": lambda d, fit: r.friedman_test("y ~ g | block", d),
    "ks.test(d$y, d$x)": lambda d, fit: r.ks_test(d.y, d.x),
    "pairwise.t.test(d$y, d$g)": lambda d, fit: r.pairwise_t_test(d.y, d.g),
    "p.adjust(d$x, 'BH')": lambda d, fit: r.p_adjust(d.x, "BH"),
    "chisq.test(d$g, d$two)": lambda d, fit: r.chisq_test(d.g, d.two),
    "fisher.test(d$x > 0.5, d$two)": lambda d, fit: r.fisher_test(d.x > 0.5, d.two),
    "prop.test(nrow(d) / 5, nrow(d))": lambda d, fit: r.prop_test(len(d) / 5, len(d)),
    "binom.test(nrow(d) / 5, nrow(d))": lambda d, fit: r.binom_test(len(d) / 5, len(d)),
    "power.t.test(delta = 1, power = 0.9)": lambda d, fit: r.power_t_test(delta=1, power=0.9),
    "qtukey(0.95, 4, 20)": lambda d, fit: r.qtukey(0.95, 4, 20),
    "influence.measures(fit)": lambda d, fit: r.influence_measures(fit),
    "outlierTest(fit)": lambda d, fit: r.outlierTest(fit),
    "ncvTest(fit)": lambda d, fit: r.ncvTest(fit),
    "resettest(fit)": lambda d, fit: r.resettest(fit),
    "bgtest(fit, 2)": lambda d, fit: r.bgtest(fit, 2),
    "durbinWatsonTest(fit, reps = 100)": lambda d, fit: r.durbinWatsonTest(fit, reps=100),
    "acf(d$y, plot = FALSE)": lambda d, fit: r.acf(d.y, plot=False),
    "powerTransform(fit)": lambda d, fit: r.powerTransform(fit),
}
IN_R = """
suppressMessages({library(car); library(lmtest)}); options(warn = -1)
d <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE); fit <- lm(y ~ x + g, d)
for (call in lapply(commandArgs(TRUE)[-1], str2lang)) {
  if (nrow(d) < 1e4) eval(call)
  start <- sum(proc.time()[1:2]); runs <- 0
  while ((spent <- sum(proc.time()[1:2]) - start) < 0.1) { eval(call); runs <- runs + 1 }
  cat(spent / runs, "")
}
"""


def make_data(rows):
    generator, places = np.random.default_rng(1), np.arange(rows)
    columns = {"y": generator.gamma(5, size=rows), "x": generator.random(rows), "block": places // 5}
    factors = {"g": np.array(list("abcde"))[places % 5], "two": generator.choice(["no", "yes"], rows)}
    return pd.DataFrame(columns | {name: pd.Categorical(values) for name, values in factors.items()})


def seconds(call, *arguments):
    call(*arguments)
    start, runs = time.process_time(), 0
    while (spent := time.process_time() - start) < 0.1:
        call(*arguments)
        runs += 1
    return spent / runs


def compare(rows, folder):
    """Our milliseconds, and R's time as a multiple of ours."""
    data = make_data(rows)
    data.to_csv(folder / "data.csv", index=False)
    (folder / "time.R").write_text(IN_R)
    theirs = subprocess.check_output(["Rscript", folder / "time.R", folder / "data.csv", *CALLS], text=True).split()
    ours = np.array([seconds(call, data, r.lm("y ~ x + g", data)) for call in CALLS.values()])
    return {f"ms, {rows:,} rows": 1000 * ours, f"R / ours, {rows:,}": np.array(theirs, float) / ours}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    table = {"call": list(CALLS)}
    with tempfile.TemporaryDirectory() as folder:
        for rows in map(int, sys.argv[1:] or (60, 100_000)):
            table |= compare(rows, Path(folder))
    print(tabulate(table, "keys", floatfmt=".2f"))
