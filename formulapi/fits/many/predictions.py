"""Predicts each row from its own group's fit, or from every member's."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..._support.arrays import Integers
from ..._support.errors import FormulapiError, listing
from ...design.blocks import model_matrix
from ...evaluate.expression import columns_in
from ...frame.assemble import new_frame, new_table
from ...frame.frame import Frame
from ...inference.wald import is_matrix
from ...protocols import coverage_of
from ...tables.table import Table
from .batches import BATCH_NUMBERS, with_own_levels
from .model import Many, Together

_VALUE = "fit"  # the column of a bare prediction


def predictions(many: Many, newdata: Any, options: Mapping[str, Any]) -> pd.Series | pd.DataFrame:
    """`options` are the arguments of `predict` that the user gave."""
    tied = [name for name in ("calibration", "simultaneous") if name in options]
    if tied := tied + ["weights"] * np.ndim(options.get("weights", 1)) + ["vcov"] * is_matrix(options.get("vcov")):
        raise FormulapiError(f"{listing(tied)} would belong to one of these fits.{many.advice}")
    if newdata is None:
        return _of_fitted_rows(many, options)
    recipe = many.batches[0].recipe if many.batches else many.fit_of(many.alone[0])._model.frame.recipe
    table, count = new_table(recipe, newdata), len(many.labels)
    if many.names is not None and not isinstance(newdata, Table):
        table.respell(many.names.variables, recipe.own_spellings)
    size, is_keyed = len(table.index), many.names is not None and not table.keys.keys().isdisjoint(many.names.variables)
    if many.names is not None and is_keyed:
        members, rows = many.names.groups_of(table, many.keys), np.arange(size)
    else:
        members, rows = np.divmod(np.arange(count * size), size or 1)
    parts, is_left = [], np.isin(members, many.fitted_members)
    for places, part in _in_batches(many, table, members, rows, options):
        parts.append(part)
        is_left[places] = False
    pairs = pd.Series(left := np.flatnonzero(is_left)).groupby(members[left]).indices

    def alone(fit: Any, member: int) -> pd.DataFrame:
        own = rows[places := left[pairs.get(member, left[:0])]]
        found = fit.predict(table.part(list(table.keys), own, table.index[own]), **options)
        return _as_table(found).set_axis(places)

    parts += [part for _, part in many.each(alone, list(pairs) or many.fitted_members[: not parts])]
    found = _bare(pd.concat(parts).reindex(np.arange(len(members))), options)
    if is_keyed:
        return found.set_axis(table.index)
    values = found.to_numpy().reshape(count, size, found.shape[1] if found.ndim > 1 else 1).swapaxes(0, 1)
    names = member_index(many) if found.ndim == 1 else pd.MultiIndex.from_product([many.labels, found.columns])
    return pd.DataFrame(values.reshape(size, len(names)), table.index, names)


def member_index(many: Many) -> pd.Index:
    keys = many.keys
    return pd.MultiIndex.from_frame(keys) if keys.shape[1] > 1 else pd.Index(keys.iloc[:, 0])


def _as_table(found: pd.Series | pd.DataFrame) -> pd.DataFrame:
    found.attrs = {}
    return found.to_frame(_VALUE) if isinstance(found, pd.Series) else found


def _bare(found: pd.DataFrame, options: Mapping[str, Any]) -> pd.Series | pd.DataFrame:
    return found[_VALUE].rename(None) if list(found) == [_VALUE] and options.get("type") != "terms" else found


def _of_fitted_rows(many: Many, options: Mapping[str, Any]) -> pd.Series | pd.DataFrame:
    found = dict(many.each(lambda fit, _: fit.predict(**options)))
    if many.names is None:
        return pd.concat({many.labels[member]: each for member, each in found.items()}, axis=1)
    rows = pd.Series(many.owners).groupby(many.owners).indices
    joined = pd.concat([_as_table(each).set_axis(rows[member]) for member, each in found.items()])
    return _bare(joined.reindex(np.arange(len(many.index))), options).set_axis(many.index)


def _in_batches(
    many: Many, table: Table, members: Integers, rows: Integers, options: Mapping[str, Any]
) -> Iterator[tuple[Integers, pd.DataFrame]]:
    """The pairs of member and row whose prediction, with or without Student's interval, needs no separate fit."""
    solver, kind, type = many.solver, options.get("interval"), options.get("type")
    if solver is None or options.keys() - {"interval", "level", "type"}:
        return
    is_plain = solver.is_least_squares and many.call.arguments["weights"] is None
    kinds = [None, *["confidence"] * (solver.is_least_squares or type != "response"), *["prediction"] * is_plain]
    if kind not in kinds or type not in (None, "response", None if solver.is_least_squares else "link"):
        return
    coverage_of(kind or "confidence", options.get("level", 0.95))
    order, frames = np.argsort(members, kind="stable"), {}
    bounds = np.searchsorted(members[order], np.arange(len(many.labels) + 1))
    for batch in many.batches:
        recipe, own = batch.recipe, batch.members[batch.regular]
        inputs = [*recipe.variables.values(), *recipe.offsets.values()]
        if not len(own) or any(column.is_computed for bound in inputs for column in columns_in(bound)):
            continue
        if recipe not in frames:
            frames[recipe] = new_frame(recipe, table)
        places = np.concatenate([order[bounds[member] : bounds[member + 1]] for member in own])
        slots, size = (
            batch.regular.repeat(bounds[own + 1] - bounds[own]),
            BATCH_NUMBERS // batch.solved.roots[0].size + 1,
        )
        for start in range(0, len(places), size):
            part = slice(start, start + size)
            try:
                found = _predicted(many, batch, frames[recipe], rows[places[part]], slots[part], options)
            except FormulapiError:  # the member's own fit names it in its error
                continue
            yield places[part], found.set_axis(places[part][found.index])


def _predicted(
    many: Many, batch: Together, frame: Frame, rows: Integers, slots: Integers, options: Mapping[str, Any]
) -> pd.DataFrame:
    """The complete ones of these rows, labelled by their places."""
    complete, positions, solved = frame.rows.complete, frame.rows.positions, batch.solved
    known = np.arange(len(rows)) if complete is None else np.flatnonzero(complete[rows])
    frame, slots = frame.take(rows if positions is None else positions.searchsorted(rows[known])), slots[known]
    columns = model_matrix(batch.design, with_own_levels(frame)).dense()
    with np.errstate(all="ignore"):
        eta = np.einsum("ij,ij->i", columns, solved.working[slots]) + (0 if frame.offset is None else frame.offset)
        if (kind := options.get("interval")) is None:
            assert many.solver is not None
            is_link = options.get("type") != "response"
            return pd.DataFrame({_VALUE: eta if is_link else many.solver.mean_of(eta)}, known)
        variances = np.square(np.einsum("ij,ijk->ik", columns, solved.roots[slots])).sum(axis=1)
        errors = np.sqrt(variances + (kind == "prediction") * solved.sigma[slots] ** 2)
        coverage, (codes, dfs) = coverage_of(kind, options.get("level", 0.95)), pd.factorize(solved.df[slots])
        margin = np.array([coverage.critical(df) for df in dfs.tolist()])[codes] * errors
        return pd.DataFrame(coverage.band(eta, eta - margin, eta + margin)._asdict(), known)
