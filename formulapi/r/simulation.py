"""R's `simulate`, on R's random stream."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from .._support.errors import FormulapiError
from ..fits.simulations import simulation_table
from ..probability import random
from ..probability.continuous import rgamma
from ..protocols import Model, model_of


def _shaped(generator: Callable[..., Any], *parameters: Any) -> Any:
    arrays = np.broadcast_arrays(*parameters)
    return generator(arrays[0].size, *(each.ravel() for each in arrays)).reshape(arrays[0].shape)


class _Stream:
    """R's generators under the names of NumPy's."""

    def random(self, size: Any, /) -> Any:
        return random.runif(math.prod(size)).reshape(size)

    def standard_normal(self, size: Any, /) -> Any:
        return random.rnorm(math.prod(size)).reshape(size)

    def standard_gamma(self, shape: Any, /) -> Any:
        return _shaped(rgamma, shape)

    def poisson(self, mean: Any, /) -> Any:
        return _shaped(random.rpois, mean)

    def binomial(self, trials: Any, chance: Any, /) -> Any:
        return _shaped(random.rbinom, trials, chance)


def simulate(
    object: Any, nsim: int = 1, seed: int | None = None, *, use_u: bool = False, re_form: Any = "~0"
) -> pd.DataFrame:
    """The fit's `simulate()`, from R's stream, which a `seed` leaves as it was. `re_form=None` is `use_u=True`."""
    model = model_of(object, Model, "simulate")
    if str(re_form).replace(" ", "") not in ("None", "~0", "NA", "nan"):
        raise FormulapiError('`re_form` must be "~0" to draw all random effects anew, or None to keep them all.')
    with random.seeded(seed):
        return simulation_table(model, _Stream(), nsim, bool(use_u) or re_form is None)
