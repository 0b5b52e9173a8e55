"""Measures the coverage of every interval method by seeded simulation, and prints Markdown tables.

Usage: python benchmarks/coverage.py [WORDS]   (only the rows whose table or name holds the words)
"""

import sys
import warnings
from concurrent.futures import ProcessPoolExecutor

import after_the_fit
import numpy as np
from studies import GRID, NOISES, SEVERAL_PREDICTORS, STUDIES
from tabulate import tabulate
from threadpoolctl import threadpool_limits

import formulapi as fp

TABLES = STUDIES | after_the_fit.STUDIES
SIZES = (20, 100, 1000)
DESIGNS = ((32, 3), (50, 5), (100, 10))  # rows and predictors


def simulate(table, name, noise, n):
    trial, count = TABLES[table][name]
    return average(lambda random: trial(NOISES[noise], n, random), count, n)


def simulate_design(name, rows, predictors):
    trial, count = SEVERAL_PREDICTORS[name]
    return average(lambda random: trial(rows, predictors, random), count, rows)


def average(trial, count, n):
    """The coverage at each point, averaged over the trials, and the share of trials that were refused."""
    found = []
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", fp.FormulapiWarning)
        for seed in range(count):
            try:
                found.append(trial(np.random.default_rng([seed, n])))
            except fp.FormulapiError:
                continue
    return np.mean(found, axis=0) if found else np.nan, 1 - len(found) / count


def cell(coverage, refused):
    return "refused" if refused > 0.5 else f"{100 * np.mean(coverage):.1f}" + "†" * (refused > 0.01)


def print_designs(pool, words):
    names = [name for name in SEVERAL_PREDICTORS if words in f"Several predictors: {name}"]
    runs = {name: [pool.submit(simulate_design, name, *design) for design in DESIGNS] for name in names}
    rows = []
    for name in names:
        results = [run.result() for run in runs[name]]
        cells = [[cell(np.broadcast_to(found, 3)[kind], refused) for found, refused in results] for kind in range(3)]
        rows.append([name, SEVERAL_PREDICTORS[name][1], *("" if "nan" in each else " / ".join(each) for each in cells)])
    if rows:
        headers = ["Model", "Trials", "Slopes", "Confidence", "Prediction"]
        print(f"### Several predictors\n\n{tabulate(rows, headers, 'pipe', disable_numparse=True)}\n")


def main(words=""):
    with ProcessPoolExecutor() as pool:
        for table, studies in TABLES.items():
            noises = ["Normal"] if table.startswith("glm") or table in after_the_fit.STUDIES else list(NOISES)
            names = [name for name in studies if words in f"{table}: {name}"]
            runs = {
                (name, noise, n): pool.submit(simulate, table, name, noise, n)
                for name in names
                for noise in noises
                for n in SIZES
            }
            headers = ["Method", "Trials", *(noises if len(noises) > 1 else ["Coverage"])]
            rows = [
                [
                    name,
                    studies[name][1],
                    *(" / ".join(cell(*runs[name, noise, n].result()) for n in SIZES) for noise in noises),
                ]
                for name in names
            ]
            if table == "Prediction intervals":
                headers.append("Noisiest fifth")
                for row in rows:
                    by_x = runs[row[0], "Unequal", SIZES[-1]].result()[0]
                    row.append(cell(by_x[-len(GRID) // 5 :], 0) if np.ndim(by_x) else "")
            if rows:
                print(f"### {table}\n\n{tabulate(rows, headers, 'pipe', disable_numparse=True)}\n", flush=True)
        print_designs(pool, words)


if __name__ == "__main__":
    main(*sys.argv[1:])
