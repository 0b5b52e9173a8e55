"""Example data, and the data sets of R packages."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from .._support.errors import FormulapiError, nearest
from .bundled import bundled_set, catalogue
from .cran import cached_package, fetch_package
from .folders import DataFolder
from .libraries import PACKAGE_NAME, installed_package


def data(name: str | None = None, package: str | None = None) -> Any:
    """Load a classic data set or one of an R package, or list them.

    A set has R's values, column names, row names and order of levels. The classic ones come with formulapi,
    by way of R's datasets package.

    Parameters
    ----------
    name : str, optional
        The name that R uses, such as ``"mtcars"``.
    package : str, optional
        An R package, such as ``"MASS"``. It is read from R's libraries, or else downloaded once from CRAN, or from
        the mirror that the environment variable ``FORMULAPI_CRAN`` names. None of its code is run.

    Returns
    -------
    DataFrame, Series, array, list or dict
        A fresh copy of the set: a Series for a vector or a single time series, and a dict for a file of several
        objects. Rows without names are numbered from 0, and a yearly, quarterly or monthly series has a PeriodIndex.
        Without `name`, a table of every classic set's name, title, rows, columns and source, or of a package's names.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.data("cars").head(2)
       speed  dist
    0    4.0   2.0
    1    4.0  10.0
    >>> fp.data().set_index("name").loc["cars", "source"]
    'Ezekiel (1930), Methods of Correlation Analysis, Wiley'
    >>> fp.data("Boston", package="MASS").shape  # doctest: +SKIP
    (506, 14)
    """
    if not isinstance(name, str | None):
        raise FormulapiError(f'`name` must be text, such as "cars", not a {type(name).__name__}.')
    if package is None or (isinstance(package, str) and package == "datasets"):
        return pd.DataFrame(catalogue()) if name is None else _classic_set(name, may_use_r=package is not None)
    if not isinstance(package, str) or not PACKAGE_NAME.fullmatch(package):
        raise FormulapiError(f'`package` must be the name of an R package, such as "MASS", not {package!r:.60}.')
    folder = DataFolder(installed_package(package) or cached_package(package) or fetch_package(package))
    if name is None:
        return pd.DataFrame({"name": sorted(folder.names(), key=lambda each: (each.lower(), each))})
    if (found := folder.read(name)) is None:
        advice = f'`data(package="{package}")` lists those in {folder.path}.'
        raise _unknown(name, dict.fromkeys(folder.names(), f"of {package}"), advice)
    return found


def package_data_names(package: str) -> frozenset[str] | None:
    """R's names of the objects that `data` gives from a package, found with no network and no writing.

    None if the package is neither installed nor in the cache.
    """
    path = installed_package(package) or cached_package(package) if PACKAGE_NAME.fullmatch(package) else None
    names = None if path is None else DataFolder(path).names()
    return frozenset(_titles()).union(names or ()) if package == "datasets" else names


def _titles() -> dict[str, str]:
    return {entry["name"]: entry["title"] for entry in catalogue()}


def _classic_set(name: str, may_use_r: bool) -> Any:
    if name in (titles := _titles()):
        return bundled_set(name)
    if may_use_r and (path := installed_package("datasets")) and (found := DataFolder(path).read(name)) is not None:
        return found
    advice = '`data()` lists them all. For others, name the R package, as in package="MASS"; "datasets" needs R itself.'
    raise _unknown(name, titles, advice)


def _unknown(name: str, titles: Mapping[str, str], advice: str) -> FormulapiError:
    hint = f" Did you mean `{near}` ({titles[near]})?" if (near := nearest(name, titles)) else ""
    return FormulapiError(f"There is no data set called {name[:60]!r}.{hint} {advice}")
