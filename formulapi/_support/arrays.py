"""The types of arrays in annotations, and arrays that cannot be changed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def read_only(array: Floats) -> Floats:
    """A view through which the array cannot be changed."""
    view = array.view()
    view.flags.writeable = False
    return view
