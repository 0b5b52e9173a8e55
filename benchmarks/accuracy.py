"""Correct digits in the worst coefficient of each of NIST's StRD linear regression sets.

Usage: python benchmarks/accuracy.py FOLDER   (a folder of the .dat files, which are not part of this project)
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from tabulate import tabulate

import formulapi as fp

DATA_START = 60  # lines of description in every file


def digits(estimates, certified):
    error = np.max(np.abs(np.asarray(estimates) / certified - 1))
    return min(15.0, -np.log10(max(error, 1e-300))) if np.isfinite(error) else 0.0


def compare(path):
    certified = dict(re.findall(r"^\s+(B\d+)\s+(\S+)", path.read_text(), re.MULTILINE))
    data = pd.DataFrame(np.loadtxt(path, skiprows=DATA_START)).add_prefix("V")
    powers = f"poly(V1, {len(certified) - 1}, raw = TRUE)"
    formula = "V0 ~ " + ("0 + V1" if "B0" not in certified else powers if data.shape[1] == 2 else ".")
    tol, wanted = 1e-12 if path.stem == "Filip" else 1e-7, np.array(list(certified.values()), float)
    row = [path.stem, f"{tol:g}", digits(fp.lm(formula, data, tol=tol).coef, wanted)]
    if shutil.which("Rscript"):
        code = (
            f"d <- read.table(commandArgs(TRUE), skip = {DATA_START}); names(d) <- paste0('V', seq_along(d) - 1);"
            f"cat(sprintf('%.17g', coef(lm({formula}, d, tol = {tol}))))"
        )
        printed = subprocess.run(["Rscript", "-e", code, path], capture_output=True, text=True, check=True).stdout
        row.append(digits(np.array(printed.replace("NA", "nan").split(), float), wanted))
    return row


if __name__ == "__main__":
    rows = [compare(path) for path in sorted(Path(sys.argv[1]).glob("*.dat"))]
    print(tabulate(rows, ["Set", "tol", "formulapi", "R"], "pipe", floatfmt=".1f", disable_numparse=[1]))
