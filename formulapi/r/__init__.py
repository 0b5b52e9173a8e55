"""R's function names and argument order, for pasted R code: `from formulapi.r import *`."""

from .distributions import *
from .random import *
from .vectors import *
