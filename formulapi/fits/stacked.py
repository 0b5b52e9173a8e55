"""Several fits to the same rows, side by side."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, ClassVar, Literal, Unpack

import pandas as pd

from .._support.signatures import spelled_out
from ..intervals.request import Request
from ..protocols import Stack
from ..report.layout import Grid
from ..report.printout import Part, TablePrintout
from .augment import with_columns
from .estimated import DesignFit
from .fit import Fit
from .options import PredictOptions


def side_by_side(name: str, doc: str) -> Any:
    """A property that is each part's attribute: a column of a table if that is a vector, else an entry of a Series."""

    def values(stack: "StackedFit") -> pd.Series | pd.DataFrame:
        found = stack._each(attrgetter(name))
        return pd.concat(found, axis=1) if isinstance(next(iter(found.values())), pd.Series) else pd.Series(found)

    return property(values, doc=doc)


def _shared(name: str, doc: str) -> Any:
    return property(lambda stack: getattr(stack._first(), name), doc=doc)


class StackedFit(Fit):
    """Several fits of one call, such as those of `rq` at several tau.

    What is a vector for one part has a column for each, and what is a number is a Series. `confint` and `vcov` are
    stacked under an outer index; `tidy`, `glance`, `augment` and `coverage` have a column that names the part.
    """

    _model: Stack
    _part_class: ClassVar[type[DesignFit]]

    coef = coefficients = side_by_side("coef", "The coefficients, with NaN for those that are aliased.")
    fitted = side_by_side("fitted", "The fitted values.")
    residuals = side_by_side("residuals", "The response minus the fitted values.")
    sigma = side_by_side("sigma", "The residual standard deviations.")
    deviance = side_by_side("deviance", "The deviances.")
    loglik = side_by_side("loglik", "The log-likelihoods.")
    aic = side_by_side("aic", "Akaike's information criteria.")
    bic = side_by_side("bic", "The Bayesian information criteria.")
    rank = _shared("rank", "The number of coefficients that were estimated for each part.")
    parameter_count = _shared("parameter_count", "The degrees of freedom of each part's likelihood.")
    df_residual = _shared("df_residual", "The residual degrees of freedom.")

    def vcov(self, *arguments: Any, **options: Any) -> pd.DataFrame:
        """Each part's covariance matrix."""
        return pd.concat(self._each(lambda part: part.vcov(*arguments, **options)))

    @spelled_out(DesignFit.confint)
    def confint(self, parm: Any = None, level: float = 0.95, **options: Any) -> pd.DataFrame:
        """Each part's confidence intervals. A `vcov` is a function of one part."""
        return pd.concat(self._each(lambda part: part.confint(parm, level, **options)))

    @spelled_out(Fit.coverage)
    def coverage(
        self,
        testdata: Any,
        interval: Literal["prediction", "tolerance"] = "prediction",
        level: float = 0.95,
        **options: Any,
    ) -> pd.DataFrame:
        """Each part's coverage."""
        return self._keyed(lambda part: part.coverage(testdata, interval, level, **options))

    @spelled_out(DesignFit.tidy)
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95, **options: Any) -> pd.DataFrame:
        """A row for each part and coefficient."""
        return self._keyed(lambda part: part.tidy(conf_int, conf_level, **options)).reset_index(drop=True)

    def glance(self) -> pd.DataFrame:
        """A row for each part."""
        return pd.concat([part.glance().assign(**key) for key, part in self._keys()], ignore_index=True)

    @spelled_out(Fit.predict)
    def augment(self, newdata: Any = None, **options: Unpack[PredictOptions]) -> pd.DataFrame:
        """The data with `fitted` and `resid`, once for each part."""
        return self._keyed(lambda part: part.augment(newdata, **options))

    def model_matrix(self, newdata: Any = None) -> pd.DataFrame:
        """R's model matrix of the rows that were fitted, or of `newdata`."""
        return self._first().model_matrix(newdata)

    @abstractmethod
    def _keys(self) -> Iterable[tuple[dict[str, object], DesignFit]]:
        """Each part, after the column that tells it apart in a long table."""

    def _split(self) -> dict[str, DesignFit]:
        return {label: self._part_class(part) for label, part in self._model.parts.items()}

    def _first(self) -> DesignFit:
        return next(iter(self._split().values()))

    def _each(self, result: Callable[[DesignFit], Any]) -> dict[str, Any]:
        return {label: result(part) for label, part in self._split().items()}

    def _keyed(self, table: Callable[[DesignFit], pd.DataFrame]) -> pd.DataFrame:
        return pd.concat([with_columns(table(part), key) for key, part in self._keys()])

    def _predicted(self, newdata: Any, request: Request) -> pd.DataFrame:
        return pd.concat(self._each(lambda part: part._predicted(newdata, request)), axis=1)


@dataclass(frozen=True, eq=False, repr=False)
class StackedSummary(TablePrintout):
    """A summary for each part, such as a response. Index it by the part's label, or by its place."""

    _by_label: Mapping[str, TablePrintout]
    _heading: str = "{}"  # with a place for the label

    def __len__(self) -> int:
        return len(self._by_label)

    def __iter__(self) -> Iterator[TablePrintout]:
        return iter(self._by_label.values())

    def __getitem__(self, key: str | int) -> Any:
        return super().__getitem__(key) if isinstance(key, str) else list(self)[key]

    def _members(self) -> Mapping[str, TablePrintout]:
        return self._by_label

    def to_frame(self) -> pd.DataFrame:
        """The tables as they print, under an outer index of the labels."""
        return pd.concat({label: summary.to_frame() for label, summary in self._by_label.items()})

    @property
    def coefficients(self) -> pd.DataFrame:
        """The coefficient table without the rows of aliased coefficients. Also called `coef`."""
        return self.to_frame().dropna(how="all")

    coef = coefficients

    def _parts(self) -> list[Part]:
        summaries = self._by_label.items()
        return [part for label, each in summaries for part in (self._heading.format(label), *each._parts(), "")]

    def _grids(self) -> list[Grid]:
        # An exported table has no heading to say which response it is for.
        grids = ((label, grid) for label, summary in self._by_label.items() for grid in summary._grids())
        return [replace(grid, row_labels=[f"{label}:{row}" for row in grid.row_labels]) for label, grid in grids]
