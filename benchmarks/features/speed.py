"""Times every public function beside R, on the same data, in processor time.

Usage: OMP_NUM_THREADS=1 python benchmarks/features/speed.py [--rows N ...] [PATTERN]

The calls are R's, in `calls/`, and are ported by the four rules. There an assignment is set-up, `python("code", call)`
gives our side by hand, and `small(call)` is not timed on large data. Where R has no such function, the call is its
nearest. It needs `Rscript` on the PATH, with the packages that `peer.R` loads.
"""

import argparse
import contextlib
import functools
import inspect
import io
import itertools
import json
import math
import re
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.signal import lfilter

import formulapi
from formulapi import r

HERE = Path(__file__).parent
PORT = HERE.parents[1] / "tests/oracle/port.R"
MOST_SMALL_ROWS = 1000
WITHOUT_A_PEER = {"learner", "quantile_forest", "quantile_boost"}  # their time is that of the estimator
BATCH_SECONDS, BATCHES = 0.03, 3


def make_data(rows, seed):
    random, places = np.random.default_rng(seed), np.arange(rows)
    x, block = random.random(rows), places // 5
    columns = {"x": x, "z": random.normal(size=rows), "block": block, "n": random.negative_binomial(3, 0.5 - x / 4)}
    columns["y"] = random.gamma(5, 1 + x / 2) + random.gamma(2, size=rows)[block]
    columns["series"] = lfilter([1, 0.3], [1, -0.6], random.normal(size=rows))
    columns |= {f"w{number}": random.normal(size=rows) + columns["y"] / 5 / number for number in range(1, 13)}
    factors = {"g": np.array(list("abcde"))[places % 5], "two": random.choice(["no", "yes"], rows)}
    factors["site"] = np.array([f"s{number:03}" for number in range(500)])[places * min(500, rows // 20) // rows]
    return pd.DataFrame(columns | {name: pd.Categorical(values) for name, values in factors.items()})


def drawn(*_):
    """Render the current figure, as R does while it draws."""
    plt.savefig(io.BytesIO(), format="pdf")
    plt.close("all")


class Ours:
    """Runs the Python of a call. Its set-up is made anew each time, so that no run finds what another cached."""

    def __init__(self, statements, data, path):
        self.set_up = {each["name"]: each["python"] for each in statements if each["name"]}
        self.names = {name: getattr(r, name) for name in r.__all__}
        self.names |= {"fp": formulapi, "np": np, "pd": pd, "d": data, "path": path, "nrow": len, "drawn": drawn}

    def needs(self, python):
        return [name for name in self.set_up if re.search(rf"(?<![\w.]){name}\b(?!=)", python)]

    def reads_rows(self, python):
        return bool(re.search(r"\b(d|path)\b", python) or self.needs(python))

    def runs(self, python):
        """Any number of functions that each make the call once."""
        needs = self.needs(python)
        function = eval(f"lambda {', '.join(needs)}: {python}", self.names)  # noqa: S307 - the calls are our own
        makers = [self.runs(self.set_up[name]) for name in needs]
        while True:
            yield functools.partial(function, *(next(maker)() for maker in makers))

    def seconds(self, python):
        """In a batch, as R's are timed."""
        runs, start = self.runs(python), time.process_time()
        next(runs)()
        batch = list(itertools.islice(runs, math.ceil(BATCH_SECONDS / (time.process_time() - start))))
        start = time.process_time()
        for run in batch:
            run()
        return (time.process_time() - start) / len(batch)


@contextlib.contextmanager
def recording(entered):
    sys.setprofile(lambda frame, *_: entered.add(frame.f_code))
    yield
    sys.setprofile(None)


def compare(rows, seed, pattern, entered):
    """Each call's group, text and least time on both sides. The two take turns, so both meet the same noise."""
    data = make_data(rows, seed)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        data.to_csv(path, index=False)
        command = ["Rscript", HERE / "peer.R", PORT, path, *sorted(HERE.glob("calls/*.R"))]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as peer:
            statements = json.loads(peer.stdout.readline())
            ours = Ours(statements, data, str(path))
            for number, call in enumerate(statements):
                fits_size = rows <= MOST_SMALL_ROWS or (not call["small"] and ours.reads_rows(call["python"]))
                if call["name"] or not fits_size or not re.search(pattern, f"{call['group']} {call['r']}"):
                    continue
                with recording(entered) if rows <= MOST_SMALL_ROWS else contextlib.nullcontext():
                    next(ours.runs(call["python"]))()
                times = []
                while len(times) < BATCHES and np.sum(times) < 1:
                    print(number, file=peer.stdin)
                    times.append((ours.seconds(call["python"]), float(peer.stdout.readline())))
                mine, theirs = np.min(times, axis=0)
                yield {
                    "group": call["group"],
                    "call": call["r"],
                    "rows": rows,
                    "ms": 1000 * mine,
                    "ratio": theirs / mine,
                }


def never_run(entered):
    public = {name: inspect.unwrap(getattr(space, name)) for space in (formulapi, r) for name in space.__all__}
    public = {name: thing for name, thing in public.items() if name not in WITHOUT_A_PEER}
    return [name for name, thing in public.items() if inspect.isfunction(thing) and thing.__code__ not in entered]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="time only the calls or groups that match it")
    parser.add_argument("--rows", nargs="+", type=int, default=[120, 50_000], help="multiples of 5")
    parser.add_argument("--seed", type=int, default=1)
    options, entered = parser.parse_args(), set()
    warnings.simplefilter("ignore")
    plt.switch_backend("agg")
    times = []
    print(f"{'Rows':>7} {'Ours (ms)':>10} {'R / ours':>9}  Call")
    for rows in options.rows:
        for timing in compare(rows, options.seed, options.pattern, entered):
            print("{rows:7,} {ms:10.3f} {ratio:9.2f}  {call:.90}".format(**timing), flush=True)
            times.append(timing)
    summary = pd.DataFrame(times).groupby(["group", "rows"]).ratio.agg(["count", "min", "median", "max"])
    print(summary.unstack().swaplevel(axis=1).sort_index(axis=1).round(2).to_string())
    if not options.pattern and min(options.rows) <= MOST_SMALL_ROWS and (missed := never_run(entered)):
        sys.exit(f"No call times {', '.join(missed)}.")


if __name__ == "__main__":
    main()
