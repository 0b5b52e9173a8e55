"""R-style formula modelling: R's numbers, R's printout, and every interval through one `predict`."""

from .datasets import *
from .errors import FormulapiError, FormulapiWarning
from .forecast import *
from .intervals.sample import *
