"""How the per-sample loops are compiled and cached."""

import functools
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import overload, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise, but NaN and infinity keep their meaning. Kernels
# allocate nothing, so they go without reference counts, which would cost more than a short filter.
_OPTIONS: Any = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy", "_nrt": False}
_INLINE: Any = {**_OPTIONS, "forceinline": True}


def inline(function: Function) -> Function:
    """A helper that kernels can call."""
    return cast(Function, register_jitable(**_INLINE)(function))


def unless(kind: type, stand_in: Callable[..., Any]) -> Callable[[Function], Function]:
    """A helper that gives way to `stand_in` where its first argument is of Numba type `kind`."""

    def register(function: Function) -> Function:
        @overload(function, jit_options=_INLINE, strict=False)
        def choose(*arguments: Any) -> Callable[..., Any]:
            return stand_in if isinstance(arguments[0], kind) else function

        return function

    return register


def kernel(function: Function) -> Callable[[str], Function]:
    """A loop that Python calls as `loop(variant)(...)`, with one `variant` per set of types.

    Each variant has cache files of its own, because two processes that add to one index at once
    can leave it pointing at each other's code. Their names hold a checksum of the helpers, because
    Numba only watches the file that the kernel is in.
    """
    name = function.__qualname__

    @functools.cache
    def compiled(variant: str) -> Function:
        function.__qualname__ = f"{name}_{variant}_{_helpers_checksum():08x}"
        try:
            return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
        except RuntimeError:  # neither the install nor the user's cache folder is writable
            return cast(Function, numba.njit(nogil=True, **_OPTIONS)(function))

    return compiled


@functools.cache
def _helpers_checksum() -> int:
    helpers = ("adc", "arithmetic", "compiling", "rules", "stream", "tally", "vectors", "widths")
    return zlib.crc32(b"".join(Path(__file__).with_stem(name).read_bytes() for name in helpers))
