"""What a fit showed when it was saved: its printout, summary, tables and statistics, under their public names."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._support.caller import silenced, warn
from .._support.errors import FormulapiError, UnknownNameError
from ..frame.frame import LEFT_OUT
from ..frame.rows import unlabelled
from ..report.layout import Grid
from ..report.printout import Part, Printout, TablePrintout
from .archive import Entry, interpreting, require
from .data import NotDataError, read_data, write_data
from .expressions import texts
from .restored import attempted, refusal_or, value_of, without_labels

_BY_ROW = ("residuals", "deviance_resid")  # of a summary
_NOT_KEPT = (*_BY_ROW, "loc", "shown_residuals", "columns", "variance_columns")
_SINGLE_VALUES = (float, int, bool, str, float | None, str | None)


def _write_part(part: Part) -> Any:
    if isinstance(part, str):
        return part
    layout = {"gap": part.gap, "align_left": part.align_left}
    return {
        "rows": list(part.row_labels),
        "headers": list(part.headers),
        "columns": list(map(list, part.columns)),
        **layout,
    }


def _read_part(item: Any) -> Part:
    if isinstance(item, str):
        return item
    grid = Grid(
        texts(item["rows"]), texts(item["headers"]), list(map(texts, item["columns"])), item["gap"], item["align_left"]
    )
    require(grid.gap in range(9) and len(grid.headers) == len(grid.columns), "a header for each column")
    require({len(grid.row_labels)} >= set(map(len, grid.columns)), "a label for each row")
    return grid


def _write_result(result: Any) -> Any:
    if isinstance(result, TablePrintout):
        return _write_table(result)
    if isinstance(result, dict) and any(isinstance(each, TablePrintout) for each in result.values()):
        return {"type": "printouts", "items": [[name, _write_table(each)] for name, each in result.items()]}
    return write_data(result)


def _write_table(result: Any) -> Entry:
    names, values = getattr(result, "shown_residuals", ((), ()))
    if names and "Median" not in names:  # a fit to partitions keeps its few residuals under their labels
        result = replace(result, shown_residuals=([str(row + 1) for row in range(len(names))], values))
    parts, grids, attributes = result._parts(), result._grids(), {}
    for name in dir(result):
        if name[0] != "_" and name not in _NOT_KEPT and not callable(value := getattr(result, name)):
            try:
                attributes[name] = _write_result(value)
            except NotDataError:
                continue
    return {
        "type": "printout",
        "printed": list(map(_write_part, parts)),
        "exported": None if grids == [x for x in parts if isinstance(x, Grid)] else list(map(_write_part, grids)),
        "table": write_data(result.to_frame()),
        "tidy": write_data(result.tidy()) if hasattr(result, "tidy") else None,
        "members": [[name, _write_result(each)] for name, each in result._members().items()],
        "attributes": attributes,
    }


def _read_result(item: Any) -> Any:
    kind = item.get("type") if isinstance(item, dict) else None
    if kind == "printouts":
        return {name: SavedSummary(each) for name, each in item["items"]}
    return SavedSummary(item) if kind == "printout" else read_data(item)


@dataclass(frozen=True, eq=False, repr=False)
class SavedSummary(TablePrintout):
    """A summary as it was when its fit was saved, with the same printout, table and attributes."""

    _entry: Entry

    def __getattr__(self, name: str) -> Any:
        if name in _BY_ROW:
            LEFT_OUT.refuse()
        with interpreting():
            if name[0] != "_" and name in self._entry["attributes"]:
                return _read_result(self._entry["attributes"][name])
        raise UnknownNameError(f"This summary has no `{name}`.")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._entry["attributes"]]

    def __getitem__(self, key: Any) -> Any:
        return list(self)[key] if isinstance(key, int) and self._members() else super().__getitem__(key)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._members().values())

    @interpreting()
    def to_frame(self) -> pd.DataFrame:
        """The table's numbers, unrounded."""
        return read_data(self._entry["table"])

    @interpreting()
    def tidy(self) -> pd.DataFrame:
        """The table as plain data."""
        return read_data(self._entry["tidy"] or self._entry["table"])

    @interpreting()
    def _members(self) -> Mapping[str, Any]:
        return {name: _read_result(each) for name, each in self._entry["members"]}

    @interpreting()
    def _parts(self) -> Sequence[Part]:
        return list(map(_read_part, self._entry["printed"]))

    @interpreting()
    def _grids(self) -> list[Grid]:
        if (exported := self._entry["exported"]) is None:
            return super()._grids()
        return [grid for grid in map(_read_part, exported) if isinstance(grid, Grid)]


def _reported(kind: type[Printout], further: tuple[str, ...]) -> dict[str, Any]:
    """The members whose results are kept: the tables, and each property that is one number."""
    members = {name: inspect.getattr_static(kind, name) for name in dir(kind) if name[0] != "_"}
    return {
        name: member
        for name, member in members.items()
        if name in ("summary", "tidy", "glance", *further)
        or (isinstance(member, property) and inspect.signature(member.fget).return_annotation in _SINGLE_VALUES)  # type: ignore[arg-type]
    }


def write_report(fit: Printout, further: tuple[str, ...]) -> Entry:
    def result(name: str, is_method: bool) -> Any:
        return _write_result(getattr(fit, name)() if is_method else getattr(fit, name))

    results, warnings = {}, dict[str, list[str]]()
    for name, member in _reported(type(fit), further).items():
        with silenced() as messages, unlabelled():
            results[name] = attempted(functools.partial(result, name, not isinstance(member, property)))
        warnings |= {name: list(dict.fromkeys(map(without_labels, messages)))} if messages else {}
    with silenced():
        return {"printed": list(map(_write_part, fit._parts())), "results": results, "warnings": warnings}


class Reporting(Printout):
    """Comes before a fit's own class. A result that the report lacks, or with other options, is worked out as usual."""

    _report: Entry

    def __new__(cls, *arguments: Any, **fields: Any) -> Any:
        """A fit that is derived from this one, as by `replace`, is not the one that was reported."""
        return cls.__bases__[-1](*arguments, **fields)

    @interpreting()
    def _parts(self) -> Sequence[Part]:
        return list(map(_read_part, self._report["printed"]))

    def _statistics(self) -> dict[str, float]:
        table = self._result("glance", LEFT_OUT)
        if len(table) > 1:  # of several fits
            return super()._statistics()  # type: ignore[misc]
        return {str(name): column.item() for name, column in table.items()}

    def _result(self, name: str, otherwise: Callable[[], Any]) -> Any:
        with interpreting():
            if is_known := name in self._report["results"]:
                for message in self._report["warnings"].get(name, ()):
                    warn(str(message))
                found = value_of(refusal_or(self._report["results"][name], _read_result))
        return found if is_known else otherwise()


@functools.cache
def reporting(kind: type[Printout], further: tuple[str, ...], *more_bases: type) -> Any:
    """The subclass whose results come from a report."""
    members = {name: _from_report(name, member) for name, member in _reported(kind, further).items()}
    return type(kind.__name__, (*more_bases, Reporting, kind), {"__doc__": kind.__doc__, **members})


def _from_report(name: str, member: Any) -> Any:
    if isinstance(member, property):
        return property(lambda fit: fit._result(name, lambda: member.__get__(fit)), doc=member.__doc__)
    defaults = {each.name: each.default for each in inspect.signature(member).parameters.values()}

    @functools.wraps(member)
    def method(fit: Reporting, *arguments: Any, **options: Any) -> Any:
        if arguments or not all(key in defaults and value is defaults[key] for key, value in options.items()):
            return member(fit, *arguments, **options)
        return fit._result(name, lambda: member(fit))

    return method


def has_estimates_of(fit: Printout, report: Entry) -> bool:
    """Whether a fit has the report's estimates, within what another machine's rounding can do to a search."""
    if "tidy" not in report["results"] or "error" in report["results"]["tidy"]:
        return True
    try:
        with silenced():
            tables = fit.tidy(), read_data(report["results"]["tidy"])  # type: ignore[attr-defined]
    except FormulapiError:
        return False
    names = ["estimate"] if "estimate" in tables[1] else list(tables[1].select_dtypes("number"))
    new, old = (each.reindex(columns=names).to_numpy(float) for each in tables)
    errors = np.nan_to_num(tables[1].reindex(columns=["std_error"]).to_numpy(float))
    slack = 1e-3 * errors + 1e-12 * np.abs(old[np.isfinite(old)]).max(initial=0)
    with np.errstate(invalid="ignore"):  # NumPy 1's `isclose` takes no array of tolerances beside a NaN
        return new.shape == old.shape and bool((np.isclose(new, old, 1e-5, 0, True) | (abs(new - old) <= slack)).all())
