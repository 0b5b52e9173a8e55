"""R-style formula modelling: R's numbers, R's printout, and every interval through one `predict`."""

import lazy_loader

# The public names are listed in __init__.pyi. Each loads when first used, so that a short script starts quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
