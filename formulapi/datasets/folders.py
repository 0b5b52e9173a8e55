"""Reads the `data` folder of an R package, installed or in source, by ?data and "Writing R Extensions"."""

import contextlib
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._support.errors import FormulapiError, listing
from ..readers.delimited import read_table
from ..readers.lazy_load import lazy_objects
from ..readers.objects import value_of
from ..readers.serialized import explaining_damage, readRDS, saved_objects

Loaders = dict[str, Callable[[], Any]]
_CODE, _SAVED = (".R", ".r"), (".RData", ".rdata", ".rda")
_TEXT = {
    kind + packing: sep
    for kinds, sep in (((".tab", ".txt", ".TXT"), ""), ((".csv", ".CSV"), ";"))
    for packing in ("", ".gz", ".bz2", ".xz")
    for kind in kinds
}
ENDINGS = (*_CODE, *_SAVED, *_TEXT)  # of two files with one stem, R takes the earlier


class DataFolder:
    """A set is one object. A group is the objects of one file, which need not have its name."""

    def __init__(self, package: Path) -> None:
        self.path = package / "data"
        self.lazy: Loaders = {}
        with explaining_damage("data"):
            listed = sorted(os.listdir(self.path)) if self.path.is_dir() else []
            if "Rdata.rdx" in listed:
                self.lazy = lazy_objects(self.path / "Rdata.rdx")
        self.files = {
            file.removesuffix(ending): (self.path / file, ending)
            for ending in reversed(ENDINGS)
            for file in listed
            if file.endswith(ending) and not file.startswith(".")
        }

    def names(self) -> frozenset[str]:
        return frozenset(self.lazy).union(*self._groups().values())

    def read(self, name: str) -> Any:
        """The set or else the group of that name, or None."""
        with explaining_damage("data"):
            group = self.lazy if name in self.lazy else self._group(name)
            if not group:
                holders = {stem: each for stem, each in self._groups().items() if name in each}
                if len(holders) > 1:
                    raise FormulapiError(f"The files {listing(holders)} each hold a `{name}`. Ask for one of them.")
                group = next(iter(holders.values()), {})
            if name in group:
                return _as_set(group[name](), name)
            return {label: _as_set(load(), label) for label, load in group.items()} or None

    def _groups(self) -> dict[str, Loaders]:
        groups = {}
        for stem in self.files:
            with contextlib.suppress(FormulapiError), explaining_damage("data"):  # raised when it is asked for
                groups[stem] = self._group(stem)
        return groups

    def _group(self, stem: str) -> Loaders:
        if self.lazy and (members := readRDS(self.path / "Rdata.rds").get(stem)) is not None:
            return {name: self.lazy[name] for name in members if name in self.lazy}
        if stem not in self.files:
            return {}
        file, ending = self.files[stem]
        if ending in _CODE:
            raise FormulapiError(
                f"`{stem}` is made by R code, {file}, which formulapi does not run. "
                "In R, write it with saveRDS(); then read it with formulapi.r.readRDS()."
            )
        if ending in _TEXT:
            return {stem: functools.partial(_text_table, file, _TEXT[ending])}
        return {name: functools.partial(value_of, node, name) for name, node in saved_objects(file).items()}


def _text_table(file: Path, sep: str) -> pd.DataFrame:
    try:
        return read_table(file, header=True, sep=sep, as_is=False)
    except FormulapiError as error:
        raise FormulapiError(f"{file} is not as data() expects. Read it by formulapi.r.read_table(). {error}") from None


def _as_set(value: Any, name: str) -> Any:
    if isinstance(value, pd.DataFrame):
        # Older sets number their rows in text.
        is_numbered = "1" in value.index[:1] and value.index.tolist() == list(map(str, range(1, len(value) + 1)))
        return value.set_axis(pd.RangeIndex(len(value))) if is_numbered and value.index.name is None else value
    if isinstance(value, np.ndarray | pd.api.extensions.ExtensionArray) and value.ndim == 1:
        value = pd.Series(value)
    return value.rename(name) if type(value) is pd.Series else value
