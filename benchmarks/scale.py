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


def on_a_cluster(partitions, worker_megabytes):
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    jobs = {
        "lm and summary": lambda data: fp.lm("y ~ . - firm", data).summary(),
        "logistic glm with clustered errors": lambda data: fp.glm("I(y > 0) ~ . - firm", "binomial", data).summary(
            vcov=lambda fit: fp.vcov_cl(fit, "~ firm")
        ),
    }
    size = partitions * PARTITION_ROWS * (PREDICTORS + 2) * 8 / 2**20
    print(f"{partitions * PARTITION_ROWS:,} rows of Parquet ({size:,.0f} MB) on 2 workers of {worker_megabytes} MB")
    with tempfile.TemporaryDirectory() as folder:
        for part in range(partitions):
            table = numeric_table(PARTITION_ROWS, PREDICTORS, part).assign(firm=np.arange(PARTITION_ROWS) % 5000)
            table.to_parquet(f"{folder}/{part}.parquet", use_dictionary=False, compression=None)
        with LocalCluster(memory_limit=f"{worker_megabytes}MiB", **options) as cluster, Client(cluster) as client:
            for name, job in jobs.items():
                start = sum(client.run(time.process_time).values())
                slope = job(dd.read_parquet(folder)).coefficients.loc["x0", "Estimate"]
                seconds = sum(client.run(time.process_time).values()) - start
                peak = max(client.run(megabytes, "VmHWM").values())
                print(f"{name}: {seconds:.0f} s in the workers, peak {peak:.0f} MB, slope {slope:.4f}", flush=True)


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
    on_a_cluster(PARTITIONS, WORKER_MEGABYTES)
