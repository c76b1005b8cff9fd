"""How the per-sample loops are compiled and cached."""

import functools
import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import serialize
from numba.core.caching import FunctionCache
from numba.extending import overload, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise, but NaN and infinity keep their meaning. Kernels
# allocate nothing, so they go without reference counts, which would cost more than a short filter.
_OPTIONS: Any = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy", "_nrt": False}
_OPTIONS["no_cfunc_wrapper"] = True  # nothing calls them from C, and it takes time to compile
_INLINE: Any = {**_OPTIONS, "forceinline": True}
_SOURCES = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
_SOURCE_HASH = hashlib.sha256(b"".join([numba.__version__.encode(), *_SOURCES])).digest()


def inline(function: Function) -> Function:
    """A helper that kernels can call."""
    return cast(Function, register_jitable(**_INLINE)(function))


def unless(
    kind: type | tuple[type, ...], stand_in: Callable[..., Any]
) -> Callable[[Function], Function]:
    """A helper that gives way to `stand_in` where its first argument is of Numba type `kind`."""

    def register(function: Function) -> Function:
        stand_ins = vars(function).setdefault("stand_ins", {})
        if not stand_ins:

            @overload(function, jit_options=_INLINE, strict=False)
            def choose(*arguments: Any) -> Callable[..., Any]:
                fitting = (stand_ins[key] for key in stand_ins if isinstance(arguments[0], key))
                return next(fitting, function)

        stand_ins[kind] = stand_in
        return function

    return register


def kernel(function: Function) -> Function:
    """A loop that Python calls. It is compiled once for each set of argument types."""

    @functools.cache  # Numba's start-up waits for the first call
    def dispatcher() -> Any:
        compiled: Any = numba.njit(nogil=True, **_OPTIONS)(function)
        with suppress(RuntimeError):  # neither the install nor the user's cache folder is writable
            compiled._cache = _SealedCache(function)
        return compiled

    def call(*arguments: Any) -> Any:
        return dispatcher()(*arguments)

    vars(call)["dispatcher"] = dispatcher
    return cast(Function, call)


def compiled_for(function: Callable[..., Any], *kinds: Any) -> Any:
    """A kernel's code for these Numba types. Its `entry_point` takes the types on trust."""
    dispatcher = vars(function)["dispatcher"]()
    dispatcher.compile(kinds)
    return dispatcher.overloads[kinds]


class _SealedCache(FunctionCache):
    """A file for each set of types, sealed with a hash of its code and of this package's source.

    Numba's own cache watches only the kernel's file and loads damaged code. It also has an index,
    which two processes that add to it at once can leave pointing at each other's code.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(OSError):
            sealed = self._path(sig, target_context.codegen()).read_bytes()
            seal, _, code = sealed.partition(b"\n")
            if seal == _seal(code):
                # Unlike Numba, this loads no compiler first: kernels call none of its run time.
                return self._impl.rebuild(target_context, pickle.loads(code))
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        code = serialize.dumps(self._impl.reduce(data))
        with suppress(OSError):
            self._path(sig, data.codegen).write_bytes(_seal(code) + b"\n" + code)

    def _path(self, signature: Any, codegen: Any) -> Path:
        key = hashlib.sha256(f"{signature} {codegen.magic_tuple()}".encode()).hexdigest()[:16]
        return Path(self.cache_path, f"{self._impl.filename_base}.{key}.nbc")


def _seal(code: bytes) -> bytes:
    return hashlib.sha256(_SOURCE_HASH + code).hexdigest().encode()
