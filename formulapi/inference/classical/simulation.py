"""Monte Carlo p-values (Hope 1968)."""

from collections.abc import Callable, Iterator

import numpy as np

from ..._support.arrays import Flags
from ...probability.random import sample_int

MOST_DRAWS = 10_000_000
_NUMBERS_IN_BATCH = 500_000


def batches(draws: int, size: int) -> Iterator[int]:
    """How many draws of `size` numbers to make at a time."""
    step = max(_NUMBERS_IN_BATCH // size, 1)
    return (min(step, draws - start) for start in range(0, draws, step))


def simulated_p_value(are_extreme: Callable[[np.random.Generator, int], Flags], draws: int, size: int) -> float:
    """NumPy draws the data, from a seed out of R's stream so that `set_seed` fixes the result."""
    generator = np.random.default_rng(sample_int(2**31 - 1, 2, True))
    return (1 + sum(int(are_extreme(generator, count).sum()) for count in batches(draws, size))) / (1 + draws)
