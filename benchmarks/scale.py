"""Memory and time as the rows grow, in memory and on a cluster with less memory than the data.

Usage: python benchmarks/scale.py   (needs about 6 GB of memory and 4 GB of temporary disk space)
"""

import tempfile
import time

import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.distributed import Client, LocalCluster
from measure import measure, megabytes
from tabulate import tabulate

import formulapi as fp

WORKER_MEGABYTES = 700
PARTITIONS, PARTITION_ROWS, PREDICTORS = 160, 125_000, 20


def numeric_table(rows, predictors, seed=0):
    random = np.random.default_rng(seed)
    columns = {f"x{number}": random.normal(size=rows) for number in range(predictors)}
    return pd.DataFrame({"y": random.normal(columns["x0"]), **columns}, copy=False)


def factor_table(rows):
    return numeric_table(rows, 2).assign(g=pd.Categorical.from_codes(np.arange(rows) % 98, list(map(str, range(98)))))


def in_memory(name, data):
    fit = fp.lm("y ~ .", data)
    matrix = len(data) * fit.rank * 8 / 2**20
    jobs = {
        "fit and summary": lambda: str(fp.lm("y ~ .", data).summary()),
        "prediction intervals": lambda: fit.predict(data, interval="prediction"),
        "Cook's distances": lambda: fp.cooks_distance(fit),
    }
    measured = {job: measure(function) for job, function in jobs.items()}
    return [
        [name, job, f"{len(data):,}", seconds, peak, f"{peak / matrix:.0%}"]
        for job, (seconds, peak) in measured.items()
    ]


def on_a_cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with tempfile.TemporaryDirectory() as folder:
        for part in range(PARTITIONS):
            numeric_table(PARTITION_ROWS, PREDICTORS, part).to_parquet(f"{folder}/{part}.parquet", use_dictionary=False)
        with LocalCluster(memory_limit=f"{WORKER_MEGABYTES}MiB", **options) as cluster, Client(cluster) as client:
            start = time.perf_counter()
            summary = fp.lm("y ~ .", dd.read_parquet(folder)).summary()
            seconds, peak = time.perf_counter() - start, max(client.run(megabytes, "VmHWM").values())
    size = PARTITIONS * PARTITION_ROWS * (PREDICTORS + 1) * 8 / 2**20
    print(
        f"{PARTITIONS * PARTITION_ROWS:,} rows of Parquet ({size:,.0f} MB) on 2 workers of {WORKER_MEGABYTES} MB each: "
        f"fit and summary in {seconds:.0f} s, with a peak of {peak:.0f} MB in a worker. "
        f"The slope, which is 1, came out as {summary.coefficients.loc['x0', 'Estimate']:.4f}."
    )


if __name__ == "__main__":
    rows = []
    for count in (500_000, 5_000_000):
        rows += in_memory("99 numeric", numeric_table(count, 99)) + in_memory(
            "2 numeric, 98 levels", factor_table(count)
        )
    headers = ["Predictors", "Job", "Rows", "Time (s)", "Peak above the input (MB)", "Share of the matrix"]
    print(
        tabulate(sorted(rows, key=lambda row: row[:2]), headers, "pipe", floatfmt=["", "", "", ".2f", ".0f"]),
        end="\n\n",
    )
    on_a_cluster()
