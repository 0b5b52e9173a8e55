"""Times every public function beside R, on the same data and through both namespaces, in processor time.

Usage: OMP_NUM_THREADS=1 python benchmarks/features/speed.py [PATTERN] [--rows N ...] [--profile] [--csv FILE]

The calls are R's, in `calls/`, and are ported by the four rules. There an assignment is set-up, and `small(call)` is
not timed on large data. `python("code", call, formulapi = "code")` gives our side by hand. Where R has no such
function, the call is its nearest. R has only the packages that a call needs, since others would slow its garbage
collector. It needs `Rscript` on the PATH, with the packages that `statements.R` lists.
"""

import argparse
import contextlib
import cProfile
import functools
import inspect
import io
import itertools
import json
import math
import pstats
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
BATCH_SECONDS, BATCHES = 0.03, 4
NAMESPACES = ("formulapi.r", "formulapi")
OWN_NAMES = {  # of the functions that `formulapi.r` wraps under another name
    "Anova": "partial_anova",
    "NeweyWest": "newey_west",
    "bgtest": "bg_test",
    "bptest": "bp_test",
    "coefci": "coef_ci",
    "coeftest": "coef_test",
    "deltaMethod": "delta_method",
    "dwtest": "dw_test",
    "leveneTest": "levene_test",
    "linearHypothesis": "linear_hypothesis",
    "powerTransform": "power_transform",
    "resettest": "reset_test",
    "vcovCL": "vcov_cl",
    "vcovHC": "vcov_hc",
    "waldtest": "wald_test",
}


def make_data(rows, seed):
    random, places = np.random.default_rng(seed), np.arange(rows)
    x, block = random.random(rows), places // 5
    columns = {"x": x, "z": random.normal(size=rows), "block": block, "n": random.negative_binomial(3, 0.5 - x / 4)}
    columns["y"] = random.gamma(5, 1 + x / 2) + random.gamma(2, size=rows)[block]
    columns["series"] = lfilter([1, 0.3], [1, -0.6], random.normal(size=rows))
    columns |= {f"w{number}": random.normal(size=rows) + columns["y"] / 5 / number for number in range(1, 13)}
    factors = {"g": np.array(list("abcde"))[places % 5], "two": random.choice(["no", "yes"], rows)}
    factors["site"] = np.array([f"s{number:03}" for number in range(500)])[places * min(500, rows // 20) // rows]
    columns["period"] = places % 5
    return pd.DataFrame(columns | {name: pd.Categorical(values) for name, values in factors.items()})


def drawn(*_):
    """Render the current figure, as R does while it draws."""
    plt.savefig(io.BytesIO(), format="pdf")
    plt.close("all")


def needs(code, set_up):
    return [name for name in set_up if re.search(rf"(?<![\w.]){name}\b(?! ?=)", code)]


def with_set_up(statement, set_up, side):
    """The statement and all that it needs. `side` gives a statement's code."""
    yield statement
    for name in needs(side(statement), set_up):
        yield from with_set_up(set_up[name], set_up, side)


class Ours:
    """Runs the Python of a call. Its set-up is made anew each time, so that no run finds what another cached."""

    def __init__(self, namespace, set_up, data, path):
        self.code, self.set_up = lambda statement: statement["python"][namespace], set_up
        self.names = {name: getattr(r, name) for name in r.__all__}
        if namespace == "formulapi":  # R's names stay for its statements and generics, such as `summary`
            own = {name: OWN_NAMES.get(name, name) for name in r.__all__}
            self.names |= {name: getattr(formulapi, own[name]) for name in own if own[name] in formulapi.__all__}
        self.names |= {"fp": formulapi, "r": r, "np": np, "pd": pd, "d": data, "path": path, "drawn": drawn}

    def meaning(self, call):
        """What is equal in two namespaces that would run the same functions."""
        code = " ".join(map(self.code, with_set_up(call, self.set_up, self.code)))
        functions = [self.names.get(name) for name in re.findall(r"(?<![\w.])(\w+)\(", code)]
        return code, *(getattr(each, "__wrapped__", each) for each in functions)  # within each namespace's own check

    def runs(self, call):
        """Any number of functions that each make the call once."""
        names = needs(self.code(call), self.set_up)
        function = eval(f"lambda {', '.join(names)}: {self.code(call)}", self.names)  # noqa: S307 - our own calls
        makers = [self.runs(self.set_up[name]) for name in names]
        while True:
            yield functools.partial(function, *(next(maker)() for maker in makers))

    def batch(self, call, seconds):
        runs, start = self.runs(call), time.process_time()
        next(runs)()
        return list(itertools.islice(runs, math.ceil(seconds / (time.process_time() - start))))

    def seconds(self, call):
        """In a batch, as R's are timed."""
        batch, start = self.batch(call, BATCH_SECONDS), time.process_time()
        for run in batch:
            run()
        return (time.process_time() - start) / len(batch)

    def print_profile(self, call):
        batch = self.batch(call, 0.5)
        with cProfile.Profile() as profile:
            for run in batch:
                run()
        pstats.Stats(profile).strip_dirs().sort_stats("cumulative").print_stats(60)


def write_for_r(data, set_up, folder):
    """The columns as doubles, since a large CSV is slow, and the script that reads them and defers the set-up."""
    factors = data.select_dtypes("category")
    data.assign(**{name: each.cat.codes for name, each in factors.items()}).to_numpy(float).T.tofile(folder / "d")
    path = json.dumps((folder / "d").as_posix())
    lines = [f"d <- as.data.frame(matrix(readBin({path}, 'double', {data.size}), {len(data)}))"]
    lines += [f"names(d) <- c{tuple(data)}", f"path <- paste0({path}, '.csv')"]
    lines += [f"d${name} <- as.integer(d${name})" for name in data.select_dtypes(int)]
    lines += [f"d${name} <- factor(c{tuple(each.cat.categories)})[d${name} + 1]" for name, each in factors.items()]
    lines += [f"delayedAssign('{name}', {each['code']})" for name, each in set_up.items()]
    (folder / "set_up.R").write_text("\n".join(lines))
    return folder / "d.csv"


def write_files(data, folder):
    data.to_csv(folder / "d.csv", index=False)
    saving = "source(commandArgs(TRUE)); saveRDS(d, paste0(path, '.rds')); save(d, file = paste0(path, '.RData'))"
    subprocess.run(["Rscript", "-e", saving, folder / "set_up.R"], check=True)


@contextlib.contextmanager
def recording(entered):
    sys.setprofile(lambda frame, *_: entered.add(frame.f_code))
    yield
    sys.setprofile(None)


def least_seconds(call, sides, peer):
    """R's time and then that of each side. They take turns, so all meet the same noise."""
    times = []
    while len(times) < BATCHES and np.sum(times) < 1:
        print(json.dumps(call["code"]), file=peer.stdin)
        times.append([float(peer.stdout.readline()), *(side.seconds(call) for side in sides)])
    return np.min(times, axis=0)


def compare(calls, set_up, rows, options, entered):
    """Each call's times and ratios. Calls that need the same packages share a process of R."""
    data, by_packages = make_data(rows, options.seed), {}
    for call in calls:
        needed = list(with_set_up(call, set_up, lambda each: each["code"]))
        reads_rows = any(needs(each["code"], ["d", "path"]) for each in needed)
        if rows <= MOST_SMALL_ROWS or (reads_rows and not call["small"]):
            by_packages.setdefault(frozenset(name for each in needed for name in each["packages"]), []).append(call)
    with tempfile.TemporaryDirectory() as folder:
        path = write_for_r(data, set_up, Path(folder))
        if any(needs(call["code"], ["path"]) for call in calls):
            write_files(data, Path(folder))
        both = [Ours(namespace, set_up, data, str(path)) for namespace in NAMESPACES]
        for packages, sharing in by_packages.items():
            command = ["Rscript", HERE / "peer.R", folder, *sorted(packages)]
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as peer:
                for call in sharing:
                    sides = list({side.meaning(call): side for side in both}.values())
                    with recording(entered) if rows <= MOST_SMALL_ROWS else contextlib.nullcontext():
                        for side in sides:
                            next(side.runs(call))()
                    theirs, *ours = least_seconds(call, sides, peer)
                    ratios = dict(zip(NAMESPACES, theirs / np.array([ours[0], ours[-1]]), strict=True))
                    yield {"group": call["group"], "call": call["r"], "rows": rows, "ms": 1000 * theirs} | ratios
                    if options.profile:
                        sides[-1].print_profile(call)


def never_run(entered):
    """Of the functions that `formulapi` has, and those of `formulapi.r` that are more than base R's statements."""
    public = [(name, inspect.unwrap(getattr(space, name))) for space in (formulapi, r) for name in space.__all__]
    public = [(name, each) for name, each in public if inspect.isfunction(each) and ".r.base." not in each.__module__]
    return sorted({name for name, each in public if each.__code__ not in entered} - WITHOUT_A_PEER)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression, searched in 'GROUP CALL'")
    parser.add_argument("--rows", nargs="+", type=int, default=[120, 50_000], help="multiples of 5")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--profile", action="store_true", help="also print where each call's time goes")
    parser.add_argument("--csv", help="also write the times to this file")
    options, entered, times = parser.parse_args(), set(), []
    warnings.simplefilter("ignore")
    plt.switch_backend("agg")
    listing = ["Rscript", HERE / "statements.R", PORT, *sorted(HERE.glob("calls/*.R"))]
    statements = json.loads(subprocess.check_output(listing))
    set_up = {each["name"]: each for each in statements if each["name"]}
    calls = [each for each in statements if re.search(options.pattern, f"{each['group']} {each['r']}")]
    if lacking := [call["r"] for call in calls if not call["installed"]]:
        print("R lacks the packages of:", *lacking, sep="\n  ")
    calls = [call for call in calls if call["installed"] and not call["name"]]
    print(f"{'Rows':>9} {'R (ms)':>10} {'R / formulapi.r':>16} {'R / formulapi':>14}  Call")
    for rows in options.rows:
        for each in compare(calls, set_up, rows, options, entered):
            through_r, default = (each[namespace] for namespace in NAMESPACES)
            print(f"{rows:9,} {each['ms']:10.3f} {through_r:16.2f} {default:14.2f}  {each['call']:.90}", flush=True)
            times.append(each)
    if not times:
        sys.exit("No call of these sizes matches the pattern.")
    if options.csv:
        pd.DataFrame(times).to_csv(options.csv, index=False)
    by_group = pd.DataFrame(times).groupby(["rows", "group"])[list(NAMESPACES)]
    print(by_group.agg(["count", "min", "median", "max"]).round(2).to_string())
    if not options.pattern and min(options.rows) <= MOST_SMALL_ROWS and (missed := never_run(entered)):
        sys.exit(f"No call times {', '.join(missed)}.")


if __name__ == "__main__":
    main()
