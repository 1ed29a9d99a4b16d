"""What to say when an optional dependency is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str, package: str) -> Iterator[None]:
    """Around the imports of the module that shares the extra's name."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != extra:
            raise
        raise ModuleNotFoundError(
            f"this classifier needs {package}: run `pip install {package}`, "
            f"or install paretostream with its `{extra}` extra",
            name=extra,
        ) from None
