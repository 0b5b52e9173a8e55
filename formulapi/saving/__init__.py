"""Fits in files that every later release opens. docs/methods/file-format.md defines what is in them.

This is what a family's `saving` module builds its forms from.
"""

from .archive import Entry, require
from .data import read_data, read_family, write_data, write_family
from .documents import read_model, write_model
from .estimates import (
    read_basis,
    read_design,
    read_factorization,
    read_grouping,
    read_predictor,
    read_separation,
    read_shifts,
    read_structure,
    read_variance_function,
    write_basis,
    write_design,
    write_factorization,
    write_grouping,
    write_predictor,
    write_separation,
    write_shifts,
    write_structure,
    write_variance_function,
)
from .expressions import array, optional, places, read_expression, read_value, texts, write_expression, write_value
from .forms import Context, Form, Restored
from .restored import Attributes, Computed, attempted, partly, refusal_or, restored
from .rows import repeated, write_rows
