"""One estimated survival curve: its pointwise limits, quantiles and restricted mean."""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np
from scipy import special

from ...._support.arrays import Flags, Floats, Integers

ConfType = Literal["log", "log-log", "plain", "logit", "arcsin", "none"]
_LEVEL = np.finfo(float).eps ** 0.5  # a product of ratios this near to a level lies on it


@dataclass(frozen=True)
class Limits:
    """The scale on which the estimate is taken to be normal (Borgan and Liestøl 1990), and the confidence level."""

    type: str
    level: float

    def end(self, survival: Floats, errors: Floats, sign: int) -> Floats:
        """The lower limits for a `sign` of -1, and the upper for 1; NaN where the scale has no value."""
        is_certain = ((survival == 1) | (errors == 0)) & (self.type != "none")
        return np.where(is_certain, survival, self._end(survival, errors, sign))

    def _end(self, survival: Floats, errors: Floats, sign: int) -> Floats:
        margins = sign * special.ndtri((1 + self.level) / 2) * errors
        s = survival if self.type == "plain" else np.where(survival > 0, survival, np.nan)
        with np.errstate(all="ignore"):
            match self.type:
                case "plain":
                    return np.clip(s + margins, 0, 1)
                case "log":
                    return np.minimum(s * np.exp(margins / s), 1)
                case "log-log":
                    return np.exp(np.log(s) * np.exp(margins / (s * np.log(s))))
                case "logit":
                    return np.asarray(special.expit(special.logit(s) + margins / (s * (1 - s))))
                case "arcsin":
                    return np.sin(np.clip(np.arcsin(s**0.5) + margins / (2 * (s * (1 - s)) ** 0.5), 0, np.pi / 2)) ** 2
        return np.full(len(s), np.nan)


class AtRisk(NamedTuple):
    """The number at risk just before each time at which it changes."""

    times: Floats
    counts: Floats

    def at(self, times: Floats) -> Floats:
        """At the very first entry, where no one was before, it is the number who enter."""
        slack = 1e-13 * np.abs(times)
        places = np.searchsorted(self.times, times - slack)
        is_outset = (self.counts[0] == 0) & (np.abs(times - self.times[0]) <= slack)
        return np.append(self.counts, 0)[places + is_outset]


@dataclass(frozen=True, eq=False)
class Curve:
    records: int
    subjects: int | None  # if they were named
    origin: float
    at_risk: AtRisk | None  # if rows enter between the times
    time: Floats
    n_risk: Floats
    n_event: Floats
    n_censor: Floats
    surv: Floats
    std_err: Floats  # of `surv`
    cumhaz: Floats
    std_chaz: Floats
    lower: Floats
    upper: Floats

    def _picked(self, places: Integers | Flags, **given: Floats) -> Self:
        """The estimates at some places, where 0 is before the first time."""
        starts = {"surv": 1, "lower": 1, "upper": 1, "std_err": 0, "cumhaz": 0, "std_chaz": 0}
        picked = {name: np.append(start, getattr(self, name))[places] for name, start in starts.items()}
        return replace(self, **picked, **given)  # type: ignore[arg-type]

    def at(self, times: Floats) -> Self:
        """The curve at some times, with the events and censorings since the time before.

        If the times do not rise, those are, as in R, the ones at the curve's latest step.
        """
        places = np.searchsorted(self.time, times + 1e-13 * np.abs(times), "right")
        tallies = np.pad([self.n_event, self.n_censor], ((0, 0), (1, 0)))
        is_rising = (np.diff(times) > 0).all()
        events, censored = np.diff(tallies.cumsum(axis=1)[:, places], prepend=0) if is_rising else tallies[:, places]
        n_risk = (self.at_risk or AtRisk(self.time, self.n_risk)).at(times)
        return self._picked(places, time=times, n_risk=n_risk, n_event=events, n_censor=censored)

    def at_events(self) -> Self:
        rows = np.flatnonzero(self.n_event)
        censored = np.diff(np.cumsum(self.n_censor)[rows], prepend=0)
        return self._picked(
            rows + 1, time=self.time[rows], n_risk=self.n_risk[rows], n_event=self.n_event[rows], n_censor=censored
        )

    def quantiles(self, share: float, is_median: bool = False) -> list[float]:
        """Where the curve and its limits fall to 1 - `share` (Brookmeyer and Crowley 1982)."""
        return [self._crossing(each, 1 - share, is_median) for each in (self.surv, self.lower, self.upper)]

    def _crossing(self, values: Floats, level: float, is_median: bool) -> float:
        """The middle of a stretch that lies on the level; NaN if the values stay above it.

        R's printed median takes the first crossing, and the start of a stretch that lasts to the end. Its `quantile`
        takes the crossing that is nearest to the level, which differs where a limit rises again.
        """
        if level == 1:
            return self.origin
        if not (is_reached := values < level + _LEVEL).any():
            return math.nan
        is_below = values < level - _LEVEL
        first, below = (
            np.argmax(each if is_median else np.where(each, values.round(12), -1)) for each in (is_reached, is_below)
        )
        return float(self.time[first] + self.time[below if is_below.any() else first if is_median else -1]) / 2

    def restricted_mean(self, end: float, is_greenwood: bool) -> tuple[float, float]:
        """The area under the curve up to `end`, and its standard error (Klein and Moeschberger 2003, section 4.5).

        Unless `is_greenwood`, the increments of the curve's own variance take the place of those from the counts.
        """
        count = np.searchsorted(self.time, end, "right")
        areas = np.diff([self.origin, *self.time[:count].tolist(), end]) * np.append(1, self.surv[:count])
        n, d, s = self.n_risk[:count], self.n_event[:count], self.surv[:count]
        with np.errstate(all="ignore"):
            steps = d / (n * (n - d)) if is_greenwood else np.diff((self.std_err[:count] / s) ** 2, prepend=0)
        remaining = np.cumsum(areas[::-1])[::-1]
        if np.isnan(self.std_chaz).all():
            return float(remaining[0]), math.nan
        return float(remaining[0]), math.sqrt(max(remaining[1:] ** 2 @ np.where(np.isfinite(steps), steps, 0), 0))
