"""Fits that may maximise a restricted likelihood (REML), which compares only between fits of one mean."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

from ...arrays import Floats

_REFITTED = "\nRefitted by maximum likelihood, since restricted likelihoods compare only for one mean."


class Restrictable(ABC):
    """A model opts in by subclassing."""

    @property
    @abstractmethod
    def is_restricted(self) -> bool: ...

    @property
    @abstractmethod
    def unrestricted(self) -> Self:
        """The same model and rows, by maximum likelihood."""

    @abstractmethod
    def has_same_mean(self, other: Self) -> bool: ...

    @abstractmethod
    def joint_df(self, rows: Floats) -> float:
        """The denominator df of the Wald F test of these rows of the model matrix."""


def is_restricted(fit: Any) -> bool:
    return isinstance(fit, Restrictable) and fit.is_restricted


def with_comparable_likelihoods(fits: Sequence[Any]) -> tuple[Sequence[Any], str]:
    """The fits, by maximum likelihood if need be, and then a line that says so."""
    flags = [is_restricted(fit) for fit in fits]
    if not any(flags) or (all(flags) and all(map(fits[0].has_same_mean, fits))):
        return fits, ""
    return [fit.unrestricted if flag else fit for fit, flag in zip(fits, flags, strict=True)], _REFITTED
