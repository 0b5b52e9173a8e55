"""Likelihood-ratio tests of nested models, in the layout of R's MASS and nnet packages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...formula.deparse import deparse
from ...protocols import Parametric
from ...report.layout import Grid
from ...report.numbers import Cell, format_numbers
from ...report.printout import Part
from ...report.tables import AnovaTable
from .tables import chi_squared_tail, drops

_PADDED = ("Df", "df", "2 x log-lik.")


@dataclass(frozen=True, eq=False, repr=False)
class RatioTable(AnovaTable):
    """Likelihood-ratio tests of fits from `polr`, `multinom` or `glm_nb`, the smallest first.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.multinom("gear ~ wt", fp.data("mtcars"))
    >>> round(float(fit.anova(fit.update(". ~ 1"))["LR stat."]["2"]), 2)
    20.19
    """

    models: Sequence[str] = ()

    def _parts(self) -> list[Part]:
        texts = {}
        for name, cells in self.columns.items():
            shown = iter(format_numbers([cell for cell in cells if cell is not None]))
            texts[name] = ["" if cell is None else next(shown) for cell in cells]
        fits, rest = list(texts.items())[:-3], list(texts.items())[-3:]
        tests = ["", *(f"{before} vs {after}" for before, after in zip(self.rows, self.rows[1:], strict=False))]
        table = dict([("Model", list(self.models)), *fits, ("Test", tests), *rest])
        headers = [f"   {name}" if name in _PADDED else name for name in table]
        return [self.heading, Grid(self.rows, headers, list(table.values()))]


def ratio_table(
    title: str, models: Sequence[Parametric], columns: Mapping[str, Sequence[Cell]], df: str, names: Sequence[str] = ()
) -> RatioTable:
    """Each model against the one before, after the given `columns`. `df` heads the tests' degrees of freedom."""
    dfs, gains = drops([-model.parameter_count for model in models]), drops([-2 * model.loglik for model in models])
    p_values = [
        chi_squared_tail(max(gain, 0), count) if count and gain is not None else None
        for gain, count in zip(gains, dfs, strict=True)
    ]
    return RatioTable(
        f"Likelihood ratio tests of {title}\n\nResponse: {models[0].response_name}",
        [str(number + 1) for number in range(len(models))],
        {**columns, df: dfs, "LR stat.": gains, "Pr(Chi)": p_values},
        models=names or [deparse(model.call.formula.predictors) for model in models],
    )
