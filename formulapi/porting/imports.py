"""The ported script's imports. The script's variables keep their names, so on a clash the import takes another."""

import builtins
import re
from collections.abc import Collection

from .code import INDENT

_MODULES = {"np": "numpy", "pd": "pandas", "fp": "formulapi", "plt": "matplotlib.pyplot", "os": "os", "math": "math"}
_GROUPS = (("builtins", "math", "os", "string"), ("formulapi", "matplotlib", "numpy", "pandas", "scipy"))


class Imports:
    def __init__(self, variables: Collection[str]) -> None:
        self.variables = variables
        self.sources: dict[str, tuple[str, str]] = {}

    def __call__(self, name: str, module: str = "formulapi.r") -> str:
        """The spelling of a module such as "np", of a builtin, or of a function of `module`."""
        module = "builtins" if hasattr(builtins, name) else module
        local = name
        while local in self.variables or self.sources.get(local, (module, name)) != (module, name):
            local = f"r_{name}" if local == name and module == "formulapi.r" and name not in _MODULES else f"{local}_"
        self.sources[local] = module, name
        return local

    def lines(self, used: Collection[str]) -> list[str]:
        """The imports of the names that are `used`, in isort's order."""
        plain, members = list[tuple[str, str]](), dict[str, list[tuple[str, str]]]()
        for local, (module, name) in self.sources.items():
            if local in used and name in _MODULES:
                plain.append((_MODULES[name], local))
            elif local in used and (module != "builtins" or local != name):
                members.setdefault(module, []).append((name, local))
        found = []
        for group in _GROUPS:
            mine = sorted(each for each in plain if each[0].partition(".")[0] in group)
            section = [f"import {module}" + f" as {local}" * (local != module) for module, local in mine]
            for module in sorted(each for each in members if each.partition(".")[0] in group):
                section += _from(module, sorted(members[module], key=lambda each: _isort_key(each[0])))
            found += [*section, ""] if section else []
        return found[:-1]


def _isort_key(name: str) -> tuple[int, list[str], str]:
    rank = 0 if name.isupper() and len(name) > 1 else 1 if name[0].isupper() else 2
    return rank, re.split(r"(\d+)", name.lower()), name


def _from(module: str, members: list[tuple[str, str]]) -> list[str]:
    """The names that keep their spelling share a statement, which stands at the first of them."""
    kept, lines = [name for name, local in members if name == local], []
    for name, local in members:
        if name != local:
            lines.append(f"from {module} import {name} as {local}")
        elif name == kept[0] and len(line := f"from {module} import {', '.join(kept)}") <= 88:
            lines.append(line)
        elif name == kept[0]:
            lines += [f"from {module} import (", *(f"{INDENT}{each}," for each in kept), ")"]
    return lines
