"""The Python names of a script's variables, and of those that the port adds."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

from .._support.argument_names import python_spelling


class Names:
    def __init__(self, assigned: Collection[str]) -> None:
        self.assigned = assigned
        self.spellings: dict[str, str] = {}
        self.taken: Collection[str] = ()  # every name in the script, be it a column's
        self._counts = Counter[str]()
        self._owners: dict[str, str] = {}

    def __call__(self, name: str) -> str:
        """The spelling of R's name. Where `a.b` and `a_b` would meet, the one that changes gets a further `_`."""
        if name not in self.spellings:
            letters = unicodedata.normalize("NFKC", name)
            spelled = python_spelling("".join(each if f"a{each}".isidentifier() else "_" for each in letters))
            spelled = spelled if spelled.isidentifier() and not re.match("__|_$", spelled) else f"x{spelled}"
            while (spelled != name and spelled in self.assigned) or self._owners.setdefault(spelled, name) != name:
                spelled += "_"
            self.spellings[name] = spelled
        return self.spellings[name]

    def new(self, stem: str) -> str:
        """A name that the script does not use."""
        self._counts[stem] += 1
        name = stem + f"_{self._counts[stem]}" * (self._counts[stem] > 1)
        while name in self.taken or name in self._owners:
            name += "_"
        self.spellings[f"`{name}"], self._owners[name] = name, f"`{name}"
        return name
