"""The rows of a saved fit, with what the fit took from rows and variables that are no longer there."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field

from .._support.arrays import Flags
from ..formula.nodes import Node
from ..tables.table import Table
from ..tables.values import Value
from .expression import Bound


@dataclass
class Remembered:
    """What lets a call on the used rows alone give the fit that it gave on the whole table."""

    expressions: dict[str, Bound] = field(default_factory=dict)  # by their code, in the place of reading it
    learned: frozenset[str] = frozenset()  # the code among those that learned from the rows
    further_variables: Mapping[str, Value] = field(default_factory=dict)  # that the model adds, such as steps of time
    is_complete: Flags | None = None  # for each row that was selected, if incomplete ones are left out
    are_numbered: bool | None = None
    shown: Mapping[str, Node] | None = None  # the arguments as the first call prints them
    as_fitted: "Remembered | None" = None  # with all that was learned, once later calls are to learn for themselves


class SavedTable(Table):
    remembered: Remembered

    def as_fitted(self) -> "SavedTable":
        table = copy.copy(self)
        table.remembered = self.remembered.as_fitted or self.remembered
        return table
