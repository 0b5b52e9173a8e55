"""R-style formula modelling: R's numbers, R's printout, and every interval through one `predict`."""

import lazy_loader

from .abbreviations import exported as _exported

# The public names are listed in __init__.pyi. Each loads when first used, so that a short script starts quickly.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    globals()[name] = found = _exported(_load(name), __name__, name)
    return found
