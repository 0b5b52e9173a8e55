"""Which methods give which intervals for which models."""

from collections.abc import Callable
from typing import Any

from ..design.frame import Frame
from .request import Band, Request


def choose_method(fit: Any, request: Request) -> Callable[[Frame], Band] | None:
    coverage, options = request.coverage, request.options
    if coverage is None:
        return None
    return lambda frame: fit.theory_band(frame, coverage, options)
