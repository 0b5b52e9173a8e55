"""A local regression in a file, which is its rows."""

from ...saving import Form
from .fit import LoessFit
from .loess import loess

Form("loess", LoessFit, (loess,))
