"""Times marginal means beside R's emmeans, from a fitted model to the printed table.

Usage: python benchmarks/means.py   (needs `Rscript` on the PATH, with emmeans)
"""

import statistics
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from tabulate import tabulate

import formulapi as fp

# Rows, each factor's levels, covariates, interactions, and the call in Python and in R.
PAIRS = lambda fit: fp.emmeans(fit, "pairwise ~ f0"), "emmeans(fit, pairwise ~ f0)"
WORKLOADS = {
    "pairs, 100 rows": (100, [4, 3], 1, "", *PAIRS),
    "joint tests, 100 rows": (100, [4, 3], 1, "+ f0:f1", fp.joint_tests, "joint_tests(fit)"),
    "trends, 100 rows": (
        100,
        [4, 3],
        1,
        "+ f0:x0",
        lambda fit: fp.emtrends(fit, "f0", "x0"),
        "emtrends(fit, 'f0', 'x0')",
    ),
    "pairs, 500,000 rows": (500_000, [6, 4, 3], 5, "", *PAIRS),
    "proportional weights, 500,000 rows": (
        *(500_000, [6, 4, 3], 5, ""),
        lambda fit: fp.emmeans(fit, "f0", weights="proportional"),
        "emmeans(fit, 'f0', weights = 'proportional')",
    ),
    "pairs, 8 factors": (20_000, [3] * 8, 1, "", *PAIRS),
    "4,950 pairs": (20_000, [100, 3], 1, "", *PAIRS),
}
R_TIMER = """suppressMessages(library(emmeans)); options(max.print = 1e6)
fit <- lm({formula}, read.csv("{path}", stringsAsFactors = TRUE)); sink("{path}.out")
times <- replicate(6, {{ start <- Sys.time(); print({call}); as.numeric(Sys.time() - start, units = "secs") }})
sink(); cat(median(times[-1]))"""


def seconds(job, fit):
    start = time.perf_counter()
    str(job(fit))
    return time.perf_counter() - start


def compare(rows, levels, covariates, interactions, job, call, path):
    random = np.random.default_rng(0)
    factors = {f"f{i}": np.char.add("l", random.integers(0, size, rows).astype(str)) for i, size in enumerate(levels)}
    numbers = {name: random.normal(size=rows).round(4) for name in ["y", *(f"x{i}" for i in range(covariates))]}
    data, formula = pd.DataFrame(factors | numbers), f"y ~ . {interactions}"
    data.to_csv(path, index=False)
    fit = fp.lm(formula, data)
    own = statistics.median([seconds(job, fit) for _ in range(6)][1:])
    script = R_TIMER.format(formula=formula, path=path.as_posix(), call=call)
    peer = float(subprocess.run(["Rscript", "-e", script], capture_output=True, text=True, check=True).stdout)
    return 1000 * own, 1000 * peer, peer / own


if __name__ == "__main__":
    warnings.simplefilter("ignore", fp.FormulapiWarning)
    with tempfile.TemporaryDirectory() as folder:
        table = [[name, *compare(*workload, Path(folder) / "data.csv")] for name, workload in WORKLOADS.items()]
    print(tabulate(table, ["Workload", "formulapi (ms)", "emmeans (ms)", "Ratio"], "pipe", floatfmt=",.1f"))
