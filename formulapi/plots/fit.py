from typing import Any


def plot_fit(fit: Any, x: str | None = None, **options: Any) -> Any:
    raise NotImplementedError
