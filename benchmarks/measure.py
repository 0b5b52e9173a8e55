"""Time and peak memory of a job in this process. Memory is read from Linux's /proc."""

import contextlib
import io
import re
import statistics
import time
from pathlib import Path

BUDGET_SECONDS = 4


def megabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(job):
    """The median seconds of repeated runs, and the first run's peak megabytes above what was in use."""
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, times, peak = megabytes("VmRSS"), [], None
    with contextlib.redirect_stdout(io.StringIO()):
        while len(times) < 2 or sum(times[1:]) < BUDGET_SECONDS:
            start = time.perf_counter()
            job()
            times.append(time.perf_counter() - start)
            peak = megabytes("VmHWM") - before if peak is None else peak
    return statistics.median(times[1:]), peak  # the first run also imports and compiles
