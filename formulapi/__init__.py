"""R-style formula modelling: R's numbers, R's printout, and every interval through one `predict`."""

from importlib.util import find_spec as _find_spec

import lazy_loader

from ._support.argument_names import exported as _exported

# The public names are listed in __init__.pyi. Each loads when first used, so that a short script starts quickly.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib.metadata import version

        return version(__name__)
    # Python asks here before it imports a submodule, and tools probe for private names.
    if name not in __all__ and name.isidentifier() and name[0] != "_" and not _find_spec(f"{__name__}.{name}"):
        from .spellings import unknown_function

        raise unknown_function(name, __all__)
    globals()[name] = found = _exported(_load(name), __name__, name)
    return found
