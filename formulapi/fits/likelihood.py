"""What intreg and hetlm share: a first fit to build on, and likelihood-ratio tests."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..arguments import choose
from ..arrays import Floats
from ..design.design import INTERCEPT, Design
from ..design.predictor import LinearPredictor, identify
from ..frame.frame import Frame
from ..inference.anova.restricted import with_comparable_likelihoods
from ..inference.anova.sequential import change_tests, check_comparable, drops, response_text
from ..report.tables import AnovaTable
from ..solve.likelihood.newton import response_rounding
from ..solve.linear.aliasing import Factorization, column_norms
from ..solve.linear.blocks import BlockMatrix
from ..solve.linear.shifts import exact_shift
from .estimated import DesignFit


@dataclass(frozen=True, eq=False)
class FirstFit:
    """Least squares, which settles the aliasing and takes any large offset out of the response."""

    design: Design
    matrix: BlockMatrix
    factorization: Factorization
    shift: float
    explained: Floats  # the fitted values less `shift`, with the frame's offset
    rounding: float

    @classmethod
    def of(cls, design: Design, frame: Frame, response: Floats, weights: Floats | None) -> Self:
        offset = 0.0 if frame.offset is None else frame.offset
        net = response - offset
        shift = exact_shift(float(net.min()), float(net.max())) if design.has_intercept else 0.0
        design, matrix, found = identify(design, frame, net - shift, weights)
        rounding = response_rounding(net - shift, shift + float(np.abs(offset).max()))
        return cls(design, matrix, found, shift, matrix.times(found.solve()) + offset, rounding)

    def left_of(self, values: Floats) -> Floats:
        return (values - self.shift) - self.explained

    def corrected(self, correction: Floats, factorization: Factorization) -> LinearPredictor:
        working = self.factorization.solve() + correction
        working[:1] += self.shift
        return LinearPredictor(self.design, factorization, working)

    def names_along(self, directions: Floats) -> list[str]:
        """The coefficients that some directions among the orthonormal columns mostly move."""
        root = self.factorization.original_root
        moves = column_norms((root @ directions).T) > 0.1 * column_norms(root.T)
        return [name for name, is_moved in zip(self.design.column_names, moves, strict=True) if is_moved]


@dataclass(frozen=True, eq=False, repr=False)
class LikelihoodFit(DesignFit):
    """A fit by maximum likelihood whose mean is linear."""

    maximum: float
    iterations: int

    @abstractmethod
    def _with_design(self, design: Design) -> Self:
        """The fit to the same rows with other columns for the mean."""

    @abstractmethod
    def _model_text(self) -> str:
        """What tells this fit from others in a comparison."""

    @property
    def loglik(self) -> float:
        """The log-likelihood."""
        return self.maximum

    @property
    def deviance(self) -> float:
        """Minus twice the log-likelihood."""
        return -2 * self.maximum

    def anova(self, *others: Self, test: str = "Chisq") -> AnovaTable:
        """Likelihood-ratio tests: of the mean's terms in sequence, or of this fit and nested `others`.

        Parameters
        ----------
        *others
            Fits of the same kind to the same rows.
        test : {"Chisq", "LRT"}
            Two names for the one test.

        Examples
        --------
        >>> import formulapi as fp
        >>> constant = fp.hetlm("dist ~ speed", fp.data("cars"), variance="~ 1", method="ML")
        >>> float(constant.anova(constant.update(variance="~ speed"))["Deviance"].iloc[1].round(2))
        7.01
        """
        choose("test", test, ("Chisq", "LRT"))
        if others:
            check_comparable([self, *others])
            fits, note = with_comparable_likelihoods([self, *others])
            numbers = [str(number + 1) for number in range(len(fits))]
            models = "\n".join(f"Model {i}: {fit._model_text()}" for i, fit in zip(numbers, fits, strict=True))
            return _ratio_table(models + note, numbers, fits)
        design, labels = self.predictor.design, self.predictor.design.labels
        smaller = [self._with_design(design.keeping([INTERCEPT, *labels[:count]])) for count in range(len(labels))]
        return _ratio_table(self._sequence_heading(), ["NULL", *labels], [*smaller, self])

    def _sequence_heading(self) -> str:
        return f"Response: {response_text(self)}\n\nTerms added sequentially (first to last)"

    def _statistics(self) -> dict[str, Any]:
        return {"sigma": self.sigma} | super()._statistics()


def _ratio_table(heading: str, rows: Sequence[str], fits: Sequence[LikelihoodFit]) -> AnovaTable:
    residual_dfs, deviances = [fit.nobs - fit.parameter_count for fit in fits], [fit.deviance for fit in fits]
    dfs, changes = drops(residual_dfs), drops(deviances)
    tests = change_tests("Chisq", dfs, changes, 1, np.inf)
    return AnovaTable(
        f"Analysis of Deviance Table\n\n{heading}",
        rows,
        {"Df": dfs, "Deviance": changes, "Resid. Df": residual_dfs, "-2*LL": deviances, **tests},
    )
