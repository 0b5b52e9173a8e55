"""Finds a package in R's libraries, in the order of ?.libPaths."""

import functools
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

PACKAGE_NAME = re.compile(r"[A-Za-z][A-Za-z0-9.]{0,98}[A-Za-z0-9]")
_VARIABLES = ("R_LIBS", "R_LIBS_USER", "R_LIBS_SITE")
_TIMEOUT = 30


def installed_package(package: str) -> Path | None:
    folders = (Path(os.path.expanduser(library), package) for library in _libraries() if library)
    return next((folder for folder in folders if os.path.isfile(folder / "DESCRIPTION")), None)


def _libraries() -> Iterator[str]:
    for variable in _VARIABLES:
        yield from os.environ.get(variable, "").split(os.pathsep)
    if rscript := shutil.which("Rscript"):
        yield from _libraries_of(os.path.abspath(rscript))


@functools.cache
def _libraries_of(rscript: str) -> list[str]:
    # The working directory may be a stranger's, whose .Rprofile and .Renviron would run code.
    command = [rscript, "--no-init-file", "--default-packages=NULL", "-e", "writeLines(.libPaths())"]
    try:
        answer = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, cwd=Path(rscript).parent, timeout=_TIMEOUT
        )
    except (OSError, subprocess.TimeoutExpired):
        return []
    return os.fsdecode(answer.stdout).splitlines()
