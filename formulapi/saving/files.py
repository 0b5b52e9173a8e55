"""Saving a fit, and opening it."""

import io
from collections.abc import Mapping
from typing import Any

from .._support.caller import silenced
from .._support.errors import FormulapiError
from ..report.printout import Printout
from ..vectors.inputs import as_switch
from .archive import Entry, packed, path_of, read_file, unpacked, write_file
from .documents import document_of, read_fit, read_without_rows, refitted


def save_fit(fit: Printout, path: Any, rows: Any) -> None:
    target, with_rows = path_of(path), as_switch("rows", rows)
    content = packed(document_of(fit, with_rows))
    _check_opens(fit, unpacked(io.BytesIO(content)))
    write_file(target, content)


def _check_opens(fit: Any, document: Entry) -> None:
    """A file that would not give this fit is refused now, while there is still the fit to save in another way."""
    env = getattr(fit.call, "workspace", None) and fit.call.workspace.functions
    if "model" in document:
        read_without_rows(document, env)
    if "rows" in document:
        try:
            with silenced():
                if _printed(refitted(document, env)) != _printed(fit):
                    raise FormulapiError("They give another printout.")
        except FormulapiError as error:
            raise FormulapiError(
                f"The rows that this fit used are not enough to make it again. {error} Save it without rows=True; or "
                "make its variables columns, drop the rows that it does not use, and fit again."
            ) from None


def _printed(fit: Any) -> list[str]:
    try:
        return [str(fit), str(fit.summary())]
    except (FormulapiError, AttributeError):
        return [str(fit)]


def load_fit(path: Any, *, env: Mapping[str, Any] | None = None) -> Any:
    """Open a fit that `fit.save` wrote, in this release or any earlier one. No code in the file is run.

    Parameters
    ----------
    path : str or Path
    env : dict, optional
        Your own functions that the formula calls, by name. The file only names them.

    Returns
    -------
    Fit
        A fit of the class that was saved. If the file has no rows, what needs them raises an error that says so.

    Examples
    --------
    >>> import formulapi as fp, pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "chicks.fit")
    >>> fp.lm("weight ~ feed", fp.data("chickwts")).save(path)
    >>> fp.load_fit(path).predict({"feed": "sunflower"}, interval="prediction").round(2)
          fit    lwr     upr
    0  328.92  214.9  442.93
    """
    return read_fit(read_file(path_of(path)), env)
