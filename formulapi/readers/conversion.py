"""Gives a column of text the type that R would."""

import contextlib
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._support.errors import FormulapiError, listing
from ..vectors.factors import factor
from .fields import Dialect

CLASSES = ("character", "factor", "ordered", "numeric", "double", "integer", "logical", "Date", "NULL")
_TRUTHS = {"T": True, "TRUE": True, "F": False, "FALSE": False}
_DECLARED_TRUTHS = _TRUTHS | {"true": True, "True": True, "false": False, "False": False}
_LARGEST_EXACT = 2**53


@dataclass(frozen=True)
class Converter:
    na_strings: Collection[str]
    na_numbers: list[Any]
    dec: str
    makes_factors: bool
    dialect: Dialect
    strips: bool

    def texts(self, cells: Any) -> list[str]:
        found = self.dialect.unquoted_together(cells)
        return [self.dialect.unquoted(cell, self.strips) for cell in cells] if found is None else found.tolist()

    def column(self, name: str, cells: Any, kind: str | None) -> Any:
        """`cells` is an array of str. A `kind` of None is the first of logical, integer, numeric and text that fits."""
        if kind is None and len(cells) and (numbers := self._plain_numbers(cells)) is not None:
            return numbers
        codes, distinct = pd.factorize(cells)
        texts = [None if text in self.na_strings else text for text in self.texts(distinct)]
        # A blank is missing in any column but one of text.
        bare = [None if text is None or text.strip() in ("", *self.na_strings) else text.strip() for text in texts]
        for convert in self._converters(kind):
            with contextlib.suppress(ValueError, KeyError):
                return convert(bare)[codes]
        if kind not in (None, "character", "factor", "ordered"):
            raise self._mismatch(name, kind, bare)
        words = np.array([np.nan if text is None else text for text in texts], object)
        if kind in ("factor", "ordered") or (kind is None and self.makes_factors):
            return factor(words, ordered=kind == "ordered")[codes]
        return words[codes]

    def _plain_numbers(self, cells: Any) -> Any:
        """The usual column, without a step in Python for each cell; None for any other."""
        try:
            first = self.dialect.unquoted(cells[0])
            float(first.replace(self.dec, ".") if first not in ("", *self.na_strings) else 0)
            cells = cells if (bare := self.dialect.unquoted_together(cells)) is None else bare
            is_missing = np.any([cells == mark for mark in ("", *self.na_strings)], axis=0)
            return None if is_missing.all() else self._numbers(cells, is_missing)
        except ValueError:
            return None

    def _numbers(self, cells: Any, is_missing: Any, may_round: bool = False) -> Any:
        known = cells[~is_missing]
        joined = "\0".join(known)
        if "_" in joined or not joined.isascii() or (self.dec != "." and "." in joined):
            raise ValueError("Python would read these as numbers, but R would not")
        if self.dec != "." and len(known):
            known = np.array(joined.replace(self.dec, ".").split("\0"), object)
        with contextlib.suppress(ValueError, OverflowError):
            integers = np.zeros(len(cells), np.int64)
            integers[~is_missing] = known
            if not (is_missing := is_missing | np.isin(integers, self.na_numbers)).any():
                return integers
            if np.abs(integers).max() > _LARGEST_EXACT:  # identifiers, which doubles would merge
                return pd.arrays.IntegerArray(integers, is_missing)
            return np.where(is_missing, np.nan, integers)
        doubles = np.full(len(cells), np.nan)
        doubles[~is_missing] = known
        if not may_round and (np.abs(doubles) > _LARGEST_EXACT).any() and not re.search(r"[^\0\s0-9]", joined):
            raise ValueError("identifiers too long for integers")
        return np.where(np.isin(doubles, self.na_numbers), np.nan, doubles)

    def _converters(self, kind: str | None) -> list[Callable[[list[str | None]], Any]]:
        def logical(texts: list[str | None]) -> Any:
            truths = _DECLARED_TRUTHS if kind else _TRUTHS
            found = pd.array([None if text is None else truths[text] for text in texts], "boolean")
            return found if None in texts else found.to_numpy(bool)

        def numeric(texts: list[str | None]) -> Any:
            cells = np.array(texts, object)
            found = self._numbers(cells, pd.isna(cells), kind in ("numeric", "double"))
            if kind == "integer" and found.dtype.kind == "f" and np.any(found % 1 > 0):
                raise ValueError("a fraction")
            return found.astype(float) if kind in ("numeric", "double") else found

        def dates(texts: list[str | None]) -> Any:
            return pd.to_datetime([text and text.replace("/", "-") for text in texts], format="%Y-%m-%d").to_numpy()

        by_kind = {"logical": logical, "numeric": numeric, "double": numeric, "integer": numeric, "Date": dates}
        return [logical, numeric] if kind is None else [by_kind[kind]] if kind in by_kind else []

    def _mismatch(self, name: str, kind: str | None, texts: list[str | None]) -> FormulapiError:
        def fails(text: str | None) -> bool:
            with contextlib.suppress(ValueError, KeyError):
                self._converters(kind)[0]([text])
                return False
            return True

        return FormulapiError(
            f"`colClasses` says that `{name}` is {kind}, but it holds {listing([next(filter(fails, texts), '')])}. "
            "Add that to `na_strings`, or change the class."
        )
