from typing import Any


def plot_diagnostics(fit: Any, which: Any = None, **options: Any) -> Any:
    raise NotImplementedError
