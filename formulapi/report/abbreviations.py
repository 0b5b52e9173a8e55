"""Short, distinct forms of names, by the rules on the help page of R's `abbreviate`."""

from collections import Counter
from collections.abc import Sequence


def abbreviated(names: Sequence[str], length: int = 4) -> list[str]:
    """Names whose short forms clash get one character more, until they differ."""
    short = {name: _shortened(name, length) for name in names}
    while length < max(map(len, names), default=0):
        counts, length = Counter(short.values()), length + 1
        if len(counts) == len(short):
            break
        short |= {name: _shortened(name, length) for name, form in short.items() if counts[form] > 1}
    return [short[name] for name in names]


def _shortened(name: str, length: int) -> str:
    """From the end, drop vowels, then other small letters, then anything; but never a word's first character."""
    if len(name.strip()) <= length:
        return name.strip()
    words = [list(word) for word in name.split()]
    excess = sum(map(len, words)) - length
    for can_go in ("aeiou".__contains__, str.islower, bool):
        for only_endings in (True, False)[can_go is bool :]:
            for word in reversed(words):
                for place in range(len(word) - 1, 0, -1):
                    if excess > 0 and can_go(word[place]):
                        del word[place]
                        excess -= 1
                    elif only_endings:
                        break
    return "".join(map("".join, words))
