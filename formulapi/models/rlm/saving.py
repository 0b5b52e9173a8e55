"""Robust regressions in a file."""

from ...saving import Form, read_basis, write_basis
from .model import RobustModel
from .rlm import RobustFit, rlm

Form("rlm", RobustFit, (rlm,), write_basis, lambda entry, context: (RobustModel, read_basis(entry)))
