"""What users see of any model with absorbed effects."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from ...fits.estimated import EstimatedFit
from ...inference.anova.nested_tests import wald_test
from ...inference.comparison.columns import Specified
from ...protocols import FTest
from ...report.tables import AnovaTable
from .model import EffectsModel
from .solver.codes import Codes


def specification(
    effects: Iterable[str], clusters: Mapping[str, Codes], first_stages: Mapping[str, FTest]
) -> dict[str, float]:
    """The rows of `compare_models`."""
    rows: dict[str, float] = dict.fromkeys(effects, True)
    rows |= {f"Clusters: {name}": int(codes.size) for name, codes in clusters.items()}
    return rows | {f"First-stage F: {name}": float(test.statistic) for name, test in first_stages.items()}


class EffectsFit(EstimatedFit, Specified):
    """A fit from `feols`, `fepois`, `feglm` or `plm`. As in R, a dropped column has no coefficient."""

    _model: EffectsModel

    @property
    def dropped(self) -> list[str]:
        """The columns that the fixed effects or earlier columns explain exactly."""
        return self._model.dropped

    def anova(self, *others: Self, vcov: Any = None) -> AnovaTable:
        """Wald's test of this fit and nested `others`, which have the same effects and rows.

        Examples
        --------
        >>> import formulapi as fp
        >>> fit = fp.feols("mpg ~ wt + hp | cyl", fp.data("mtcars"))
        >>> float(fit.anova(fit.update(". ~ . - hp"))["F"].iloc[1].round(2))
        3.74
        """
        return wald_test(self, *others, vcov=vcov)
