"""What the small models of this folder share. They prove that the core needs no special case for their kinds."""

import numpy as np

import formulapi as fp
from formulapi.design.first_fit import FirstFit
from formulapi.design.predictor import LinearPredictor
from formulapi.numerics.newton import with_information


def maximised(design, frame, derivatives):
    """The predictor at a concave likelihood's maximum. `derivatives(columns, eta)` are its score and information."""
    first = FirstFit.of(design, frame, np.zeros(len(frame)), frame.weights)
    columns, found = first.matrix.times(first.factorization.root), first.factorization
    estimates = np.zeros(found.rank)
    for _ in range(100):
        score, information = derivatives(columns, columns @ estimates + first.offset)
        step = np.linalg.solve(information, score)
        estimates += step / max(1, np.abs(columns @ step).max())
        if np.abs(step).max(initial=0) < 1e-9:
            return LinearPredictor(first.design, with_information(found, information), found.root @ estimates)
    raise fp.FormulapiError("The likelihood has no maximum.")
