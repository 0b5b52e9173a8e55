"""Censored times for the tests of this folder."""

import numpy as np

from tests.models.contract import example_data


def survival_data(rows=120, seed=1):
    """Weibull times `y` that shorten with `x`, some tied and a fifth censored, in sites and families."""
    data, random = example_data(rows, seed), np.random.default_rng(seed + 100)
    event = 100 * random.weibull(1.5, rows) * np.exp(-0.5 * data.x - 0.6 * (data.g == "b"))
    end = random.uniform(5, 80, rows)
    time = np.minimum(event, end).round(1) + 0.1
    groups = {"site": random.choice(["p", "q"], rows), "family": np.arange(rows) // 4}
    return data.assign(y=time, dead=event < end, event=event, entry=time * random.uniform(0, 0.7, rows), **groups)
