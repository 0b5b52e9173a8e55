"""Times mixed models beside lme4 in one run, from the data frame to the printed summary. It prints a Markdown table.

Usage: OMP_NUM_THREADS=1 python benchmarks/mixed/speed.py [WORDS]   (only the rows whose name holds the words)

Each figure is the least CPU time of repeated runs. lme4's summary has no degrees of freedom, and ours has them.
"""

import io
import subprocess
import sys
import time

import numpy as np
import pandas as pd
from peer import lme4, ours
from scipy import special
from tabulate import tabulate

SECONDS = 3


def simulated(rows, groups, random_part, kind="REML"):
    random = np.random.default_rng(1)
    g, h, x = random.integers(groups, size=rows), random.integers(50, size=rows), random.normal(size=rows)
    eta = 0.5 * x + random.normal(size=groups)[g]
    eta += 0.5 * x * random.normal(size=groups)[g] * ("x" in random_part)
    eta += 0.5 * random.normal(size=50)[h] * ("h" in random_part)
    y = random.binomial(1, special.expit(eta)) if kind == "binomial" else eta + random.normal(size=rows)
    return f"y ~ x + {random_part}", pd.DataFrame({"y": y, "x": x, "g": g, "h": h}), kind


def nested(random_part, kind="REML", schools=2_000):
    """Three workers a school and four rows a worker, on average. `w` and `s` are nested only in their codes."""
    random = np.random.default_rng(1)
    w = random.integers(3 * schools, size=12 * schools)
    s, x = w // 3, random.normal(size=len(w))
    groups = {"w": w, "s": s, "region": s // 10, "year": random.integers(5, size=len(w))}
    groups["site"] = random.integers(50, size=len(w))
    eta = 0.5 * x
    for name, codes in groups.items():
        intercepts, slopes = random.normal(0, 0.7, (2, codes.max() + 1))[:, codes]
        if name in "ws" or name in random_part:
            eta += intercepts + slopes * x * ("x" in random_part)
    y = random.binomial(1, special.expit(eta)) if kind == "binomial" else eta + random.normal(size=len(w))
    return f"y ~ x + {random_part}", pd.DataFrame({"y": y, "x": x, "school": s, "worker": w % 3, **groups}), kind


def from_lme4(name, formula):
    command = ["Rscript", "-e", f"write.csv(lme4::{name}, row.names = FALSE)"]
    return formula, pd.read_csv(io.BytesIO(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)), "REML"


WORKLOADS = {
    "200,000 rows, intercepts for 500 groups": lambda: simulated(200_000, 500, "(1 | g)"),
    "200,000 rows, with a correlated slope": lambda: simulated(200_000, 500, "(x | g)"),
    "100,000 rows, 50 crossed with 500": lambda: simulated(100_000, 500, "(1 | g) + (1 | h)"),
    "logistic, 20,000 rows, 500 groups": lambda: simulated(20_000, 500, "(1 | g)", "binomial"),
    "sleepstudy": lambda: from_lme4("sleepstudy", "Reaction ~ Days + (Days | Subject)"),
    "500,000 rows, 100,000 groups": lambda: simulated(500_000, 100_000, "(1 | g)"),
    "nested: 24,000 rows, 6,000 workers in 2,000 schools": lambda: nested("(1 | school / worker)"),
    "nested, by the codes alone": lambda: nested("(1 | s) + (1 | w)"),
    "nested, in 200 regions": lambda: nested("(1 | region / school / worker)"),
    "nested, with slopes at both levels": lambda: nested("(x | school / worker)"),
    "nested, crossed with 5": lambda: nested("(1 | school / worker) + (1 | year)"),
    "nested, crossed with 50": lambda: nested("(1 | school / worker) + (1 | site)"),
    "nested, logistic": lambda: nested("(1 | school / worker)", "binomial"),
    "nested, 60,000 workers in 20,000 schools": lambda: nested("(1 | school / worker)", schools=20_000),
    "InstEval: 73,421 rows, 2,972 crossed with 1,128 and 14": lambda: from_lme4(
        "InstEval", "y ~ service + (1 | s) + (1 | d) + (1 | dept)"
    ),
}


def least_time(job):
    times = []
    while sum(times) < SECONDS:
        start = time.process_time()
        str((fit := ours(*job)).summary())
        times.append(time.process_time() - start)
    return -2 * fit.loglik, min(times)


def main(words=""):
    rows = []
    for name in (name for name in WORKLOADS if words in name):
        job = WORKLOADS[name]()
        (value, own), (their_value, theirs) = least_time(job), lme4([job], SECONDS)[0]
        assert value < their_value + 1e-2, name
        rows.append([name, f"{theirs:.3g} s", f"{own:.2g} s", f"{theirs / own:.1f}"])
    print(tabulate(rows, ["Workload", "lme4", "formulapi", "Ratio"], "pipe", disable_numparse=True))


if __name__ == "__main__":
    main(*sys.argv[1:])
