"""What users see of many fits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError, listing
from ..._support.signatures import spelled_out
from ...formula.deparse import deparse
from ...formula.terms import tidied
from ...frame.call import ModelCall
from ...inference.wald import two_sided_p
from ...partitioned.table import DaskTable
from ...protocols import Fitted, Model, coverage_of
from ...report.layout import number_grid
from ...report.printout import Part, Printout, UnknownKeyError
from ...tables.levels import label_of, places_in
from ..augment import with_columns
from ..fit import Fit
from ..regression import RegressionFit
from ..saveable import Saveable
from ..stacked import StackedSummary
from .batches import BatchSolver
from .groups import Groups
from .members import NewResponses
from .model import Many
from .predictions import member_index, predictions

_MOST_PRINTED = 60


def _statistic(column: str, doc: str) -> Any:
    def values(fit: "ManyFits") -> pd.Series:
        return fit._model.statistics[column].reindex(range(len(fit))).set_axis(fit._index).rename(None)

    return property(values, doc=doc)


@dataclass(frozen=True, eq=False, repr=False)
class ManyFits(Fitted, Saveable):
    """A fit for each group, from `by=`, or for each response, from `refit`. Index it for that one's own fit.

    Attributes
    ----------
    coef : DataFrame
        A row for each group. A term that a group lacks, or cannot estimate, is NaN.
    fitted, residuals : Series
        In the table's order; for several responses, a column for each.
    sigma, deviance, loglik, aic, bic, df_residual, nobs : Series
    failures : Series
        The error of each group that has no fit. `tidy` and `glance` leave those out.
    """

    _model: Many

    sigma = _statistic("scale", "The residual standard deviations.")
    deviance = _statistic("deviance", "The deviances.")
    loglik = _statistic("log_lik", "The log-likelihoods.")
    aic = _statistic("aic", "Akaike's information criteria.")
    bic = _statistic("bic", "The Bayesian information criteria.")
    df_residual = _statistic("df_residual", "The residual degrees of freedom.")
    nobs = _statistic("nobs", "The numbers of rows that were used.")
    parameter_count = _statistic("parameter_count", "The degrees of freedom of the likelihoods.")

    def __len__(self) -> int:
        return len(self._model.labels)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._index[self._model.fitted_members])

    def __getitem__(self, key: Any) -> RegressionFit:
        many, parts = self._model, key if isinstance(key, tuple) else (key,)
        if many.names is not None and len(parts) == len(many.names.levels):
            wanted = [places_in([label_of(part)], own) for part, own in zip(parts, many.names.levels, strict=True)]
            found = np.flatnonzero((many.names.codes == wanted).all(axis=0))
        else:
            found = np.flatnonzero(np.array(many.labels, object) == label_of(key))
        if not len(found):  # a period or a moment with a zone is not labelled as it prints
            found = np.flatnonzero([type(own) is type(key) and own == key for own in member_index(many)])
        if len(found) != 1:
            raise UnknownKeyError(f"There is no {many.noun} {key!r:.60}. Choose from {listing(many.labels)}.")
        return many.fit_of(int(found[0]))

    def items(self) -> Iterator[tuple[Any, RegressionFit]]:
        """Each group that has a fit, and that fit."""
        return zip(self, map(self._model.fit_of, self._model.fitted_members.tolist()), strict=True)

    @property
    def _index(self) -> pd.Index:
        return member_index(self._model)

    @property
    def call(self) -> ModelCall:
        """The call that made the fits."""
        return self._model.call

    @property
    def formula(self) -> str:
        """The formula, with `.` written out."""
        return deparse(self.call.formula)

    @property
    def failures(self) -> pd.Series:
        """The error of each group that has no fit."""
        failures = self._model.failures
        return pd.Series(list(failures.values()), self._index[list(failures)], dtype=object)

    @property
    def coef(self) -> pd.DataFrame:
        """The coefficients, also called `coefficients`."""
        return self._by_term(self._model.coefficients.estimate)

    coefficients = coef

    def _by_term(self, values: Floats) -> pd.DataFrame:
        codes, terms = pd.factorize((found := self._model.coefficients).term)
        repeats = pd.Series(codes).groupby(found.member * len(terms) + codes).cumcount()  # fb beside the level b of f
        columns, distinct = pd.factorize(repeats.to_numpy() * len(terms) + codes)
        table = np.full((len(self), len(distinct)), np.nan)
        table[found.member, columns] = values
        return pd.DataFrame(table, self._index, terms[distinct % max(len(terms), 1)])

    @property
    def fitted(self) -> pd.Series | pd.DataFrame:
        """The fitted values, on the scale of the response."""
        return self._by_row(self._model.by_row[0])

    @property
    def residuals(self) -> pd.Series | pd.DataFrame:
        """The response minus the fitted values; for a glm, the deviance residuals."""
        return self._by_row(self._model.by_row[1])

    def _by_row(self, values: Floats) -> pd.Series | pd.DataFrame:
        index, are_responses = self._model.index.view(), self._model.names is None
        return (
            pd.DataFrame(values.copy(), index, self._index) if are_responses else pd.Series(values[:, 0].copy(), index)
        )

    @spelled_out(RegressionFit.tidy)
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95, **options: Any) -> pd.DataFrame:
        """A row for each group and coefficient. A `vcov` is a name or a function of one fit."""
        many = self._model
        if options or (conf_int and not (many.solver and many.solver.is_least_squares)):
            return self._long(lambda fit: fit.tidy(conf_int, conf_level, **options)).reset_index(drop=True)
        members, terms, estimates, errors, df = many.coefficients
        with np.errstate(all="ignore"):
            statistics = estimates / errors
            table = {"term": terms, "estimate": estimates, "std_error": errors, "statistic": statistics}
            table["p_value"] = two_sided_p(statistics, df)
            if conf_int:
                _, table["conf_low"], table["conf_high"] = coverage_of("confidence", conf_level).around(
                    estimates, errors, df
                )
        return self._keyed(members, table)

    def glance(self) -> pd.DataFrame:
        """A row for each group."""
        table = self._model.statistics.drop(columns=["scale", "parameter_count"])
        return self._keyed(table.index.to_numpy(), {str(name): column.to_numpy() for name, column in table.items()})

    def _statistics(self) -> dict[str, float]:
        return {"nobs": int(self.nobs.sum())}

    def _keyed(self, members: Integers, columns: dict[str, Any]) -> pd.DataFrame:
        return with_columns(self._model.keys.take(members).reset_index(drop=True), columns)

    def _long(self, table: Callable[[RegressionFit], pd.DataFrame]) -> pd.DataFrame:
        found = dict(self._model.each(lambda fit, _: table(fit)))
        joined, members = pd.concat(found.values()), np.repeat(list(found), list(map(len, found.values())))
        return self._keyed(members, {str(name): column.array for name, column in joined.items()}).set_axis(joined.index)

    def _stacked(self, table: Callable[[RegressionFit], pd.DataFrame]) -> pd.DataFrame:
        tables = [each for _, each in self._model.each(lambda fit, _: table(fit))]
        return pd.concat(tables, keys=list(self), names=[*self._model.keys, None])

    @spelled_out(RegressionFit.confint)
    def confint(self, parm: Any = None, level: float = 0.95, **options: Any) -> pd.DataFrame:
        """Each group's confidence intervals, under an outer index."""
        return self._stacked(lambda fit: fit.confint(parm, level, **options))

    def vcov(self) -> pd.DataFrame:
        """Each group's covariance matrix, under an outer index."""
        return self._stacked(lambda fit: fit.vcov())

    def summary(self, **options: Any) -> Printout:
        """Each group's summary, with the options of one."""
        many = self._model
        summaries = {many.labels[member]: each for member, each in many.each(lambda fit, _: fit.summary(**options))}
        return StackedSummary(summaries, f"{many.noun.capitalize()} {{}} :")

    @spelled_out(Fit.predict)
    def predict(
        self, newdata: Any = None, interval: Any = None, level: float = 0.95, **options: Any
    ) -> pd.Series | pd.DataFrame:
        """Predict each row from its group's fit, with the options of `Fit.predict`.

        If `newdata` names no group, the result has columns for each. A group that has no fit gives NaN.

        Examples
        --------
        >>> import formulapi as fp
        >>> fits = fp.lm("mpg ~ wt", fp.data("mtcars"), by="cyl")
        >>> fits.predict({"wt": 3, "cyl": [8, 4]}).round(2).tolist()
        [17.29, 22.63]
        """
        given = {"interval": None if interval == "none" else interval, "level": level, **options}
        return predictions(self._model, newdata, {name: value for name, value in given.items() if value is not None})

    def update(self, formula: str | None = None, **changes: Any) -> Self:
        """Fit every group again, with a changed formula or other arguments; see `Fit.update`."""
        call = self.call
        if self._model.names is None:
            raise FormulapiError("These fits are to new responses. Update the first fit, and `refit` that.")
        updated = call.formula if formula is None else tidied(call.updated_formula(formula))
        more = {**call.contrasts_for(updated), "env": call.workspace_for(formula, changes), "formula": deparse(updated)}
        return call.repeat(more | changes)

    def _parts(self) -> list[Part]:
        many, shown = self._model, self.coef.set_axis(self._model.labels)[:_MOST_PRINTED]
        failed = [many.labels[member] for member in many.failures]
        return [
            f"\nCall:\n{self.call.text()}\n\nCoefficients for each {many.noun}:",
            number_grid(shown, 4, gap=2),
            *[f"... and {len(self) - len(shown):,} more; see `coef`"] * (len(self) > len(shown)),
            *[f"No fit for {listing(failed)}; see `failures`"] * bool(failed),
            "",
        ]


def fit_groups(call: ModelCall, solver: BatchSolver | None) -> ManyFits:
    if isinstance(call.table, DaskTable):
        raise FormulapiError("`by` needs the rows in memory. Call .compute() on the table, or fit with `subset`.")
    return ManyFits(Many.estimate(Groups.of(call), solver))


def fit_new_responses(model: Model, responses: Any, solver: BatchSolver | None) -> ManyFits:
    return ManyFits(Many.estimate(NewResponses.of(model.call, model.frame, responses), solver))
