"""Helpers are compiled only as far as LLVM's language. The kernel that links them does the rest.

Left to itself numba optimises every helper, with all that it calls, and makes machine code that
nothing ever runs. That doubles the time and the memory of a first start. These classes override
numba's internals, which is why pyproject.toml holds it to one minor version.
"""

from typing import Any

from llvmlite.binding import newpassmanagers
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

# llvmlite's pass managers inherit a do-nothing `_dispose` ahead of their own, and so leak.
for _manager in (newpassmanagers.ModulePassManager, newpassmanagers.FunctionPassManager):
    _manager._dispose = newpassmanagers.NewPassManager._dispose


class _Linkable(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        """Left to the kernel."""

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._final_module = self._get_module_for_linking()  # Frees the other copy.


class HelperCompiler(Compiler):  # type: ignore[misc]
    def __init__(self, typing_context: Any, context: Any, _: None, *others: Any) -> None:
        library = _Linkable(context.codegen(), "helper")
        super().__init__(
            typing_context, context.subtarget(get_executable=_placeholder), library, *others
        )


def _placeholder(*_: object) -> object:
    """numba files a helper under its entry point, which must be a distinct built-in function."""
    return object().__dir__
