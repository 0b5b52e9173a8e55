"""A progress bar that appears only when a loop runs long."""

from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")
_DELAY_SECONDS = 2


def progress(items: Iterable[Item], description: str, count: int | None = None) -> Iterable[Item]:
    from tqdm import tqdm

    return tqdm(items, description, count, delay=_DELAY_SECONDS, leave=False)
