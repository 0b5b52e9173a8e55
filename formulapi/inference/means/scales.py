"""The scale that estimates are on, and the way back from it to the response's."""

import math
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from ..._support.arguments import choose
from ..._support.arrays import Floats
from ...design.response_transform import ResponseTransform, Step, response_transform
from ...evaluate.expression import Constant, columns_in
from ...numerics.irls.links import LINKS, Link
from ...protocols import LinearBasis, Model
from .grid.steps import sloped_columns

ScaleType = Literal["link", "response", "original"]
TYPES = get_args(ScaleType)


@dataclass(frozen=True, eq=False)
class Scale:
    """`heading` is that of the estimates once they are mapped back. Without a `transform`, they cannot be."""

    name: str
    transform: ResponseTransform | None
    heading: str = "response"
    is_of_ratios: bool = False

    def of_contrasts(self, sum_to_zero: bool) -> "Scale":
        """Differences of logs or of log odds go back to ratios; no others go back at all."""
        if self.transform is None or not sum_to_zero:
            return Scale(self.name, None)
        if self.is_of_ratios:
            return self
        if self.name in ("logit", "qlogis"):
            return Scale("log odds ratio", _exponential(1.0), "odds.ratio", True)
        with np.errstate(all="ignore"):
            logs = np.log(self.transform.inverse(np.array([0.0, 0.5, 1.0, -1.0])))
            rates = (logs[1:] - logs[0]) / [0.5, 1, -1]
        if np.isfinite(rates).all() and rates[0] and np.allclose(rates, rates[0], 1e-12, 0):
            return Scale(self.name, _exponential(rates[1]), "ratio", True)
        return Scale(self.name, None)


def is_transformed(model: Model) -> bool:
    """Whether the response is transformed. As in R, mere arithmetic such as `1 - y` or `y / 1000` does not count."""
    transform = _transform_of(model)
    return transform is not None and any(step.name or not step.is_linear for step in transform.steps)


def scale_of(model: LinearBasis) -> Scale | None:
    """The scale of the linear predictor, if it is not the response's own."""
    return _with_link(model, _transform_of(model) if is_transformed(model) else None)


def why_not_undone(model: LinearBasis) -> str:
    """The refusal of type="response", if the response is a function of one column that has no known inverse."""
    frame, response = model.frame, model.frame.recipe.response
    if response is None or model.response_transform is not None or not isinstance(frame.response, np.ndarray):
        return ""
    if link_scale(model) or len(columns_in(response)) != 1 or not sloped_columns(frame, response):
        return ""
    return (
        f"The response `{frame.recipe.response_label}` cannot be undone. "
        'Keep its own scale with type="link", or write it with functions such as log, sqrt or bcPower.'
    )


def _transform_of(model: Model) -> ResponseTransform | None:
    """The response's transformation. Unlike a prediction's, it need not be of one column, as in `log(y / n)`."""
    return model.response_transform or response_transform(model.frame)


def _with_link(model: LinearBasis, transform: ResponseTransform | None) -> Scale | None:
    link = link_scale(model)
    if transform is None or not transform.steps:
        return link
    if link is None or link.transform is None:
        return Scale(transform.name, transform)
    both = replace(transform, steps=transform.steps + link.transform.steps)
    return Scale(f"{transform.name}[{link.name}]", both)


def scale_for(model: LinearBasis, type: object) -> Scale | None:
    """The scale that a `type` of `predict` undoes: none, the link, or the response's transform too."""
    if (chosen := choose("type", type, TYPES)) == "link":
        return None
    return _with_link(model, None if chosen == "response" else _transform_of(model) or model.transform_for(chosen))


def link_scale(model: LinearBasis) -> Scale | None:
    link = model.link
    if link.power == 1:
        return None
    name = next((name for name, each in LINKS.items() if each == link), "link")
    return Scale(name, _transform(_link_step(name, link)), model.mean_name)


def _link_step(name: str, link: Link) -> Step:
    def in_domain(eta: Floats) -> Floats:
        return np.maximum(eta, 0.0) if link.needs_positive else eta

    def inverse(eta: Floats) -> Floats:
        mean = link.inverse(in_domain(eta))
        return np.where(np.isinf(eta) & link.reaches_zero, np.round(mean), mean)  # the link stops just short

    def slope(eta: Floats) -> Floats:
        return link.slope(in_domain(eta), inverse(eta))

    return Step(name, f"{name}({{}})", link.apply, inverse, slope, (link.power or 0) >= 0)


def _exponential(rate: float) -> ResponseTransform:
    def inverse(logs: Floats) -> Floats:
        return np.exp(rate * logs)

    step = Step("log", "log({})", lambda x: np.log(x) / rate, inverse, lambda logs: rate * inverse(logs), rate > 0)
    return _transform(step)


def _transform(step: Step) -> ResponseTransform:
    return ResponseTransform(Constant(np.array([math.nan])), (step,))


def bounds_back(transform: ResponseTransform, estimates: Floats, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """An interval on the response's scale. It is open where it passes the pole of an inverse link."""
    centre, (low, high) = transform.inverse(estimates), transform.bounds(lower, upper)
    return np.where(low > centre, -np.inf, low), np.where(high < centre, np.inf, high)
