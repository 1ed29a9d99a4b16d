"""How kernels are compiled and where they are cached."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from platformdirs import user_cache_path
from xxhash import xxh3_64

from paretostream.programs.linking import HelperCompiler

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any
"""One element of a structured array. Kernels read and set its fields by name."""
as_int = cast(Callable[[Any], int], np.int64)
"""A plain 64-bit integer. numba compiles a callee anew for each narrower type and each literal."""

# Kernels allocate nothing, so they can do without reference counts, which would otherwise cost
# more than the arithmetic in every small helper that takes an array.
OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
HELPER_OPTIONS = {**OPTIONS, "pipeline_class": HelperCompiler}
_PACKAGE = Path(__file__).parent.parent


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk. It must not allocate."""
    folder = function.__module__.split(".")[1]
    usual = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_cache_root() / _source_hash(folder))
    try:
        return cast(Function, numba.njit(cache=True, **OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = usual


def compiled_for(function: Any, *types: Any) -> Callable[..., Any]:
    """A kernel's one compiled form, to which arguments are converted rather than compile more."""
    with announce_compiling():
        function.compile(types)
    function.disable_compile()
    return cast(Callable[..., Any], function)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. Without a Python entry it compiles faster."""
    return cast(Function, numba.extending.register_jitable(**HELPER_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A helper so small and hot that it is always merged into its caller."""
    register = numba.extending.register_jitable(forceinline=True, **HELPER_OPTIONS)
    return cast(Function, register(function))


@contextmanager
def announce_compiling() -> Iterator[None]:
    """Say so on standard error if a kernel is compiled within, rather than loaded."""
    with event.install_listener("numba:compile", _Announcer()):
        yield


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, _: object) -> None:
        if not _Announcer.announced:
            _Announcer.announced = True
            print("Compiling kernels. This happens once, for up to a minute.", file=sys.stderr)

    def on_end(self, _: object) -> None:
        """Listeners must have this method."""


@cache
def _source_hash(folder: str) -> str:
    """numba notices edits only in a kernel's own file, so the cache is keyed on its callees'."""
    digest = xxh3_64()
    for path in sorted({*_PACKAGE.glob("programs/*.py"), *(_PACKAGE / folder).rglob("*.py")}):
        digest.update(path.read_bytes())
    return f"{folder}-{digest.hexdigest()}"


@cache
def _cache_root() -> Path:
    root = Path(os.environ.get("PARETOSTREAM_KERNEL_CACHE") or user_cache_path("paretostream"))
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        # With a read-only home the kernels are compiled at each start, which beats not starting.
        return Path(tempfile.mkdtemp(prefix="paretostream-"))
    return root / "kernels"
