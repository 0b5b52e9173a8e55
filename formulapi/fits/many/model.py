"""Fits every member: in batches where that is sure to equal a separate fit, and separately otherwise."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ..._support.arrays import Floats, Integers
from ..._support.caller import silenced, warn
from ..._support.errors import FormulapiError, listing
from ..._support.progress import progress
from ...design.design import Design
from ...formula.deparse import wrapped
from ...frame.call import ModelCall
from ...frame.pickling import without_data
from ...frame.recipe import Recipe
from ...frame.rows import Rows
from ...protocols.model import Capability
from ..regression import RegressionFit
from .batches import BatchSolver, Solved, batches_of
from .groups import Groups
from .members import Members
from .names import GroupNames

_FEWEST_TO_SPLIT = 16


class Together(NamedTuple):
    """The members of one batch. `regular` are the places of those that it solved."""

    members: Integers
    regular: Integers
    design: Design
    recipe: Recipe
    solved: Solved


class Coefficients(NamedTuple):
    """An entry for each coefficient of each member."""

    member: Integers
    term: np.ndarray
    estimate: Floats
    error: Floats
    df: Floats


@dataclass(eq=False, repr=False)
class Many(Capability):
    call: ModelCall
    noun: str
    keys: pd.DataFrame
    labels: list[str]
    names: GroupNames | None  # if the members are groups
    solver: BatchSolver | None
    members: Members | None  # a pickle has every member's fit instead
    batches: list[Together] = field(default_factory=list)
    fits: dict[int, RegressionFit] = field(default_factory=dict)
    alone: list[int] = field(default_factory=list)  # the members that were fitted separately
    failures: dict[int, str] = field(default_factory=dict)
    index: pd.Index = field(init=False)  # of the rows that results show
    owners: Integers = field(init=False)  # their groups
    by_row: Floats = field(init=False)  # their fitted values, then residuals; a column for each response

    @property
    def title(self) -> str:
        return f"{self.call.function.__name__} for each {self.noun}"

    @property
    def response_name(self) -> str:
        return "" if self.call.formula.response is None else wrapped(self.call.formula.response)

    @property
    def advice(self) -> str:
        return f' Pick one {self.noun}, as in fit["{self.labels[self.fitted_members[0]]}"].'

    @cached_property
    def fitted_members(self) -> Integers:
        return np.setdiff1d(np.arange(len(self.labels)), list(self.failures))

    @classmethod
    def estimate(cls, members: Members, solver: BatchSolver | None) -> Self:
        names, count = members.names if isinstance(members, Groups) else None, len(members.labels)
        many = cls(members.call, members.noun, members.keys, members.labels, names, solver, members)
        by_row = np.full((2, len(members.index), count if members.share_rows else 1), np.nan)
        is_shown, is_left = np.zeros(len(members.index), bool), np.ones(count, bool)
        with silenced() as general:
            for chunk in members.chunks() if solver else ():
                is_left[many._solve(chunk, by_row, is_shown)] = False
        warnings = defaultdict(list)
        left = np.flatnonzero(is_left).tolist()
        for member in progress(left, f"Fitting each {members.noun}") if len(left) > _FEWEST_TO_SPLIT else left:
            with silenced() as messages:
                many._fit_alone(member, by_row, is_shown)
            for message in dict.fromkeys(messages):
                warnings[message].append(member)
        many._report(general, warnings)
        owners = members.owners if isinstance(members, Groups) else np.zeros(len(is_shown), int)
        if names is not None:
            is_fitted = np.isin(owners, many.fitted_members)
            is_shown = np.where(is_fitted, is_shown, "exclude" in str(members.call.arguments["na_action"]))
        many.index, many.owners, many.by_row = members.index[is_shown], owners[is_shown], by_row[:, is_shown]
        return many

    def _solve(self, chunk: Integers, by_row: Floats, is_shown: np.ndarray) -> Integers:
        """The members that batches solve. Halving sets apart those whose bad values would stop the others."""
        members, solver, done = self.members, self.solver, [chunk[:0]]
        assert members is not None and solver is not None
        try:
            frame, owners = members.frame_of(chunk, solver.reading)
            batches = batches_of(solver.reading, self.call, frame, owners, members.share_rows)
        except FormulapiError:
            halves = np.array_split(chunk, 2) if len(chunk) > _FEWEST_TO_SPLIT else []
            return np.concatenate(done + [self._solve(half, by_row, is_shown) for half in halves])
        is_shown[_shown(frame.rows)] = True
        for batch in batches:
            with suppress(FormulapiError), np.errstate(all="ignore"):
                solved = solver.solve(self.call, batch)
                self.batches.append(
                    Together(batch.members, np.flatnonzero(solved.is_regular), batch.design, frame.recipe, solved)
                )
                done.append(batch.members[solved.is_regular])
                cells = batch.is_row & solved.is_regular[:, None]
                rows = np.asarray(batch.frame.rows.positions).reshape(cells.shape)[cells]
                columns = batch.members.repeat(cells.sum(axis=1)) if members.share_rows else 0
                by_row[:, rows, columns] = solver.mean_of(solved.eta[cells]), solved.residuals[cells]
        return np.concatenate(done)

    def _fit_alone(self, member: int, by_row: Floats, is_shown: np.ndarray) -> None:
        assert self.members is not None
        try:
            if not isinstance(fit := self._made(member), RegressionFit):
                raise FormulapiError("`by` takes one response. Fit each on its own.")
            model = fit._model
            positions, rows = self.members.positions(member, model.frame), model.frame.rows
        except FormulapiError as error:
            self.failures[member] = str(error)
            return
        self.fits[member] = fit
        self.alone.append(member)
        is_shown[positions] &= self.members.share_rows
        is_shown[positions[_shown(rows)]] = True
        used = positions if rows.positions is None else positions[rows.positions]
        by_row[:, used, member * self.members.share_rows] = model.fitted(), model.residuals()

    def _made(self, member: int) -> RegressionFit:
        assert self.members is not None
        fit = (call := self.members.call_of(member)).repeat({})
        return replace(fit, _model=replace(fit._model, call=replace(fit._model.call, shown=call.shown)))

    def _report(self, general: list[str], warnings: dict[str, list[int]]) -> None:
        def named(members: list[int]) -> str:
            return f"the {self.noun}{'s' * (len(members) > 1)} {listing([self.labels[each] for each in members])}"

        if failed := list(self.failures):
            reason = self.failures[failed[0]]
            if len(failed) == len(self.labels):
                raise FormulapiError(f"No {self.noun} can be fitted. In {named(failed[:1])}: {reason}")
            warn(f"There is no fit for {named(failed)}; `failures` has the reasons. The first: {reason}")
        for message in dict.fromkeys(general):
            warn(message)
        for message, members in warnings.items():
            if message not in general:
                warn(f"In {named(members)}: {message}")

    def fit_of(self, member: int) -> RegressionFit:
        if member in self.failures:
            raise FormulapiError(f"The {self.noun} {self.labels[member]!r} has no fit. {self.failures[member]}")
        if member not in self.fits:
            with silenced():
                self.fits[member] = self._made(member)
        return self.fits[member]

    def each(self, result: Callable[[RegressionFit, int], Any], members: Any = None) -> Iterator[tuple[int, Any]]:
        """A result of each member's own fit, after the member."""
        members = np.asarray(self.fitted_members if members is None else members).tolist()
        for member in progress(members, f"Each {self.noun}") if len(members) > _FEWEST_TO_SPLIT else members:
            try:
                yield member, result(self.fit_of(member), member)
            except FormulapiError as error:
                raise FormulapiError(f"In the {self.noun} {self.labels[member]!r}: {error}") from None

    @cached_property
    def coefficients(self) -> Coefficients:
        parts = []
        for members, regular, design, _, solved in self.batches:
            original, names = design.shifts.original_coefficients, np.array(design.column_names, object)
            roots = original(solved.roots[regular].swapaxes(0, 1).reshape(len(names), -1))
            errors = np.linalg.norm(roots.reshape(len(names), -1, len(names)), axis=2).T
            values = members[regular, None], names, original(solved.working[regular].T).T, errors
            parts.append([each.ravel() for each in np.broadcast_arrays(*values, solved.df[regular, None])])
        for member in self.alone:
            own, coef = self.fits[member]._model.uncertainty, self.fits[member].coef
            terms, errors = coef.index.to_numpy(object), np.where(np.isfinite(coef), own.standard_errors, np.nan)
            parts.append(list(np.broadcast_arrays(member, terms, coef.to_numpy(), errors, own.coefficient_df)))
        columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
        order = np.argsort(columns[0], kind="stable")
        return Coefficients._make(column[order] for column in columns)

    @cached_property
    def statistics(self) -> pd.DataFrame:
        """The columns of `glance` and then `scale` and `parameter_count`, by member."""
        with np.errstate(all="ignore"), silenced():
            parts = [
                {name: values[regular] for name, values in (solved.statistics() | more).items()}
                for members, regular, *_, solved in self.batches
                if len(regular) and (more := {"scale": solved.sigma, "member": members})
            ]
            for member, fit in self.each(lambda fit, _: fit, self.alone):
                row = fit._statistics() | {"scale": fit.sigma, "parameter_count": fit.parameter_count, "member": member}
                parts.append({name: np.array([value]) for name, value in row.items()})
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return pd.DataFrame(columns, columns.pop("member")).sort_index()

    def __getstate__(self) -> dict[str, Any]:
        """Each member's own fit, which keeps only the data that it used."""
        fits = dict(self.each(lambda fit, _: fit))
        cut = {"call": without_data(self.call), "members": None, "batches": [], "fits": fits, "alone": list(fits)}
        return vars(self) | cut


def _shown(rows: Rows) -> Integers | slice:
    shown = rows.selected if rows.pads else rows.positions
    return slice(None) if shown is None else shown
