"""R's own files: `.rds` and `.RData`."""

import keyword
import lzma
import struct
import zlib
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from .._support.caller import caller_globals
from .._support.errors import FormulapiError
from .objects import value_of, value_or_unread
from .sources import contents
from .stream import HEADER, Kind, Node, parse

_FUNCTIONS = (Kind.FUNCTION, Kind.SPECIAL, Kind.BUILTIN)
_SIGNS_OF_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, StopIteration, RuntimeError)


def readRDS(file: Any, *, encoding: str | None = None) -> Any:
    """Read the object that R's `saveRDS` wrote.

    Parameters
    ----------
    file : path, URL or open file
    encoding : str, optional
        That of text which R did not mark. By default what the file declares, or else UTF-8.

    Returns
    -------
    DataFrame, Series, array, list or dict
        Factors keep their levels and contrasts, and dates become pandas'.

    Examples
    --------
    >>> readRDS("trial.rds")  # doctest: +SKIP
    """
    with explaining_damage("readRDS"):
        return value_of(parsed(file, encoding, is_workspace=False), "object")


def load(file: Any, envir: MutableMapping[str, Any] | None = None, *, encoding: str | None = None) -> list[str]:
    """Make a variable of each object that R's `save` wrote, apart from functions.

    Parameters
    ----------
    file : path, URL or open file
    envir : dict, optional
        Where the variables go. By default the caller's globals, where, as in R, they replace any of the same name.
    encoding : str, optional
        That of text which R did not mark. By default what the file declares, or else UTF-8.

    Returns
    -------
    list of str
        Their names, with `_` for each `.`.

    Examples
    --------
    >>> load("course.RData")  # doctest: +SKIP
    ['trial', 'pilot_study']
    """
    variables: dict[str, Any] = {}
    with explaining_damage("load"):
        nodes = saved_objects(file, encoding)
        for name, node in nodes.items():
            spelled = name.replace(".", "_") + "_" * keyword.iskeyword(name)
            variables[name if spelled in nodes or spelled in variables else spelled] = value_or_unread(node, name)
    (caller_globals() if envir is None else envir).update(variables)
    return list(variables)


def saved_objects(file: Any, encoding: str | None = None) -> dict[str, Node]:
    """What `save` wrote, by R's names, less functions and hidden state: R's, such as .Random.seed, and Python's."""
    saved = parsed(file, encoding, is_workspace=True)
    names = {} if saved.kind == Kind.NULL else value_of(saved.attributes["names"], "names")
    nodes = zip(names, saved.value or (), strict=True)
    return {name: node for name, node in nodes if not name.startswith((".", "__")) and node.kind not in _FUNCTIONS}


def parsed(file: Any, encoding: str | None, is_workspace: bool) -> Node:
    if not isinstance(encoding, str | None):
        raise FormulapiError(f'`encoding` must be text, such as "cp1252", not {encoding!r:.60}.')
    if isinstance(data := contents(file), str):
        raise FormulapiError("The file is open as text. Open it with mode='rb', or pass its path.")
    if (header := HEADER.match(data)) is None:
        raise FormulapiError(
            f"{'load' if is_workspace else 'readRDS'}() cannot read the file, which does not start as R's files do. "
            'For text, use read_csv, or R if it is code. If it was saved with compress="zstd", save it without.'
        )
    if bool(header["workspace"]) != is_workspace:
        writer, reader = ("saveRDS", "readRDS") if is_workspace else ("save", "load")
        raise FormulapiError(f"The file is from {writer}(), so it is read by {reader}().")
    return parse(data, header, encoding)


@contextmanager
def explaining_damage(function: str) -> Iterator[None]:
    """Any byte of a file may be wrong, and so any length, type or attribute."""
    try:
        with np.errstate(all="ignore"):
            yield
    except FormulapiError:
        raise
    except RecursionError:
        raise FormulapiError("The objects in the file are nested too deeply. In R, save the tables alone.") from None
    except (*_SIGNS_OF_DAMAGE, struct.error, OSError, zlib.error, lzma.LZMAError) as error:
        raise FormulapiError(
            f"{function}() cannot read the file, which is damaged or cut short ({error!r:.200}). Get a new copy."
        ) from error
