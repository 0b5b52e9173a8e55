"""The R functions that a formula may call.

A function in `ROWWISE` is applied to each batch of rows. One in `AT_FIT_TIME` runs once: parameters
annotated `Sample` get the training data to learn from, the others get values, and it returns either
a value or the `Apply` of a registered transform, with what it learned as the state.
"""

from collections.abc import Callable
from typing import Any

from .bases import BASES
from .factors import FACTORS
from .groups import GROUPS
from .rowwise import ROWWISE
from .splines import SPLINES
from .summaries import SUMMARIES
from .vectors import VECTORS

__all__ = ["AT_FIT_TIME", "ROWWISE"]

AT_FIT_TIME: dict[str, Callable[..., Any]] = {**SUMMARIES, **VECTORS, **FACTORS, **GROUPS, **BASES, **SPLINES}
