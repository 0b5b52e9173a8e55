"""Times formulapi beside the peers that are installed, from the data frame to the printed summary.

Usage: python benchmarks/speed.py [WORKLOAD ...]

Each tool runs in a process of its own, on the same data, with every core. R is used if `Rscript` is on the PATH.
"""

import importlib.util
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import measure
from tabulate import tabulate
from workloads import JOBS, SHAPES, formula_of, make_data

EVERY_PEER = ("statsmodels", "pyfixest", "R", "fixest")
PEERS = {
    "gls": ("nlme",),
    "manova": ("R",),
    "loess": ("R",),
    "lasso": ("glmnet",),
    "quantile": ("quantreg",),
    "bootstrap": ("boot",),
    "start": ("statsmodels",),
}
R_PACKAGES = {
    "R": "stats",
    "fixest": "fixest",
    "quantreg": "quantreg",
    "boot": "boot",
    "nlme": "nlme",
    "glmnet": "glmnet",
}
START = {
    "formulapi": "import formulapi as fp; print(fp.lm('weight ~ feed', fp.data('chickwts')).summary())",
    "statsmodels": "import sys, pandas, statsmodels.formula.api as smf; "
    "print(smf.ols('weight ~ feed', pandas.read_csv(sys.argv[1])).fit().summary())",
}
# Settings that would hold a BLAS to fewer cores or an older kernel.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("OPENBLAS_", "OMP_", "MKL_"))}


def run(*command):
    return subprocess.run(command, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True, check=True).stdout


def is_installed(tool):
    if tool not in R_PACKAGES:
        return importlib.util.find_spec(tool) is not None
    return bool(shutil.which("Rscript") and run("Rscript", "-e", f"cat(system.file(package = '{R_PACKAGES[tool]}'))"))


def write_for_r(data, folder):
    for name, column in data.items():
        if column.dtype == float:
            column.to_numpy().tofile(folder / f"{name}.bin")
        else:
            (folder / f"{name}.txt").write_text("\n".join(column) + "\n")


def time_start(tool, folder):
    times = []
    for _ in range(8):
        start = time.perf_counter()
        run(sys.executable, "-c", START[tool], folder / "chickwts.csv")
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:]), None


def time_tool(tool, workload, folder, absorbed=False):
    if workload == "start":
        return time_start(tool, folder)
    formula = formula_of(workload, absorbed)
    if tool in R_PACKAGES:
        printed = run("Rscript", Path(__file__).with_name("peers.R"), tool, workload, formula, folder)
    else:
        printed = run(sys.executable, "-W", "ignore", __file__, "--one", tool, workload, formula)
    return tuple(map(float, printed.split()[-2:]))


def compare(workload, folder):
    """One row for each tool, with its time as a multiple of formulapi's."""
    if workload == "start":
        import formulapi

        formulapi.data("chickwts").to_csv(folder / "chickwts.csv")
    else:
        write_for_r(make_data(workload), folder)
    peers = [tool for tool in PEERS.get(workload, EVERY_PEER) if is_installed(tool)]
    results = {tool: time_tool(tool, workload, folder) for tool in ("formulapi", *peers)}
    if workload in SHAPES and SHAPES[workload][-1]:
        absorbing = [tool for tool in peers if tool.endswith("fixest")]
        results |= {f"{tool}, absorbing": time_tool(tool, workload, folder, absorbed=True) for tool in absorbing}
    own = results["formulapi"][0]
    return [[workload, tool, 1000 * seconds, seconds / own, peak] for tool, (seconds, peak) in results.items()]


def main(workloads):
    rows = []
    for workload in workloads or [*SHAPES, "start"]:
        with tempfile.TemporaryDirectory() as folder:
            rows += compare(workload, Path(folder))
    headers = ["Workload", "Tool", "Time (ms)", "Ratio", "Peak memory (MB)"]
    print(tabulate(rows, headers, "pipe", floatfmt=["", "", ",.1f", ".1f", ",.0f"]))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        tool, workload, formula = sys.argv[2:]
        print(*measure(JOBS[tool](workload, formula, make_data(workload))))
    else:
        main(sys.argv[1:])
