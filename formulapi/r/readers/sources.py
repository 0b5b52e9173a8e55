"""The contents of a path, a URL or an open file."""

import os
from typing import Any

import numpy as np

from ...errors import FormulapiError


def contents(file: Any, encoding: str | None = None) -> Any:
    """Text if there is an `encoding`, else bytes. A name that ends in .gz, .bz2 or .xz is decompressed."""
    try:
        if isinstance(file, str | os.PathLike):
            source = np.lib.npyio.DataSource(None)  # holds any download, which it deletes when it is dropped
            with source.open(os.path.expanduser(file), "rb") as opened:
                found = opened.read()
        elif hasattr(file, "read"):
            found = file.read()
        else:
            raise FormulapiError(f"`file` must be a path, a URL or an open file, not a {type(file).__name__}.")
    except (OSError, EOFError) as error:
        raise FormulapiError(f"The file cannot be read: {error} The working directory is {os.getcwd()}.") from error
    try:
        return found.decode(encoding) if encoding and isinstance(found, bytes) else found
    except (UnicodeError, LookupError) as error:
        raise FormulapiError(
            f'The file is not text in {encoding} ({error}). Name its encoding, as in fileEncoding="cp1252" or '
            '"utf-16". For a workbook, use pd.read_excel.'
        ) from None
