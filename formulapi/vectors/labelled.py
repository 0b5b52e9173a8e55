"""R's named number and its matrix with names, which NumPy and pandas would not tell from other values."""

import numpy as np
import pandas as pd


class NamedNumber(np.float64):
    """One number with its name, as R's `coef(fit)[2]` has."""

    name = ""


class LabelledMatrix(pd.DataFrame):
    """A DataFrame that R holds as a matrix, and so indexes by cell, not by column."""

    @property
    def _constructor(self) -> type["LabelledMatrix"]:
        return LabelledMatrix
