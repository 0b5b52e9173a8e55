"""Optional libraries, imported when first used."""

import importlib
from typing import Any

from .errors import MissingExtraError


def require(module: str, extra: str) -> Any:
    """Import `module`, or say how to install the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs {module.partition('.')[0]}, which comes with the extra `{extra}`. "
            f'In your clone of formulapi, run: pip install ".[{extra}]"  '
            f'(or, from its git URL: pip install "formulapi[{extra}] @ git+URL"). The import said: {error}'
        ) from None
