"""R's own kinds of fit in a file."""

from dataclasses import replace

from ..fits.many.saving import MANY
from .many import LmList

LM_LIST = replace(MANY, kind="lm_list", fit=LmList, settings={"heading": "_heading", "pool": "_pool"})
