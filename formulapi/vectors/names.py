"""Column names that R's formulas can use without backticks."""

from collections.abc import Sequence

from ..formula.deparse import quote_name


def syntactic_names(names: Sequence[str]) -> list[str]:
    """R's `make.names(unique = TRUE)`. Where two clash, one that was valid as given keeps its name."""
    made = [_syntactic(name) for name in names]
    return unique_names(made, turns=sorted(range(len(made)), key=lambda place: made[place] != names[place]))


def unique_names(names: Sequence[str], sep: str = ".", turns: Sequence[int] = ()) -> list[str]:
    """R's `make.unique`, which numbers the repeats. `turns` is the order in which the places claim a name."""
    made, taken, seen = list(names), set(names), dict[str, int]()
    for place in turns or range(len(made)):
        stem = made[place]
        if stem in seen:
            while made[place] in taken:
                seen[stem] += 1
                made[place] = f"{stem}{sep}{seen[stem]}"
            taken.add(made[place])
        seen.setdefault(stem, 0)
    return made


def _syntactic(name: str) -> str:
    starts_well = name[:1].isalpha() or (name[:1] == "." and not name[1:2].isdecimal())
    letters = (each if each.isalpha() or each.isdecimal() or each in "._" else "." for each in name)
    made = ("" if starts_well else "X") + "".join(letters)
    return made if made.startswith(".") or quote_name(made) == made else f"{made}."
