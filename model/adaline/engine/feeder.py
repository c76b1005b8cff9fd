"""`Feeder`: a few samples of a filter's signals at a time, at little more than their own cost.

Numba finds each argument's type and unpacks it at every call, which for a layer's settings takes
as long as hundreds of samples. Here that is done once. One small kernel then does what lies around
the layer's own loop, and calls that by its address, so the bits are those of a long call.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import extending, typeof, types
from numba.core import cgutils
from numpy import empty, ndarray  # looking them up at each call would take a twentieth longer
from numpy.typing import NDArray

from adaline.engine.adc import Adc, converted
from adaline.engine.arithmetic import FLOAT, Vector
from adaline.engine.compiling import compiled_for, inline, kernel
from adaline.engine.intrinsics import intrinsic, window
from adaline.engine.layer import Layer
from adaline.engine.loop import Piece
from adaline.engine.step import power_of
from adaline.spec.core import CoreSpec

SHORT = 4096  # input values in a call, at most
_KEPT_BYTES = 4096

# Nets, errors, and the energies of the inputs, the targets and the errors.
Fed = tuple[Vector, Vector, float, float, float]


def can_be_fed(design: CoreSpec, samples: int) -> bool:
    """Whether so many are few enough, go straight to one loop, and share one control byte."""
    waits = design.hum or design.bulk_delay or design.batched or design.architecture.looks_ahead
    return not waits and samples * design.port_inputs <= SHORT


class _Kept(types.Tuple):
    """A tuple that is unpacked once. Python gives an address of zeroed room for it, and then it."""

    def __new__(cls, kinds: Any) -> Any:
        return object.__new__(cls)  # Numba's own would make a plain tuple


extending.register_model(_Kept)(extending.models.TupleModel)


@extending.unbox(_Kept)
def _unpack(kind: Any, given: Any, c: Any) -> Any:
    context, builder, plain = c.context, c.builder, types.Tuple(kind.types)
    stored = context.get_value_type(types.Tuple((types.intp, plain)))
    assert context.get_abi_sizeof(stored) <= _KEPT_BYTES
    address = c.pyapi.long_as_voidptr(c.pyapi.tuple_getitem(given, 0))
    room = builder.bitcast(address, stored.as_pointer())
    is_filled, value = (cgutils.gep_inbounds(builder, room, 0, field) for field in (0, 1))
    with cgutils.ifnot(builder, cgutils.as_bool_bit(builder, builder.load(is_filled))):
        builder.store(c.unbox(plain, c.pyapi.tuple_getitem(given, 1)).value, value)
        builder.store(cgutils.intp_t(1), is_filled)
    return extending.NativeValue(builder.load(value))


@intrinsic
def _call(typing: Any, address: Any, piece: Any, state: Any) -> Any:
    """`loop(piece, *state)`, for the address of a loop that was compiled for these types."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kinds, values = (
            (piece, *state),
            [arguments[1], *cgutils.unpack_tuple(builder, arguments[2])],
        )
        kind = context.call_conv.get_function_type(types.none, kinds)
        loop = builder.inttoptr(arguments[0], kind.as_pointer())
        context.call_conv.call_function(builder, loop, types.none, kinds, values)

    return types.void(address, piece, state), generate


class _Port(NamedTuple):
    """The way in for the inputs or the targets. In float its two arrays are one."""

    reals: Vector
    words: Vector
    adc: Adc | None


@inline
def _taken(values: Vector, parts: int, port: _Port) -> float:
    """Returns their energy, or NaN if any is clipped."""
    reals = window(port.reals, 0, len(values) * parts)
    for i in range(len(values)):
        own = window(reals, i * parts, parts)
        own[-1] = values[i].imag
        own[0] = values[i].real
    return power_of(reals, FLOAT) if _fit(port.adc, reals, port.words) else math.nan


@inline
def _fit(adc: Adc | None, reals: Vector, words: Vector) -> bool:
    if adc is not None:
        adc.clipped[0] = 0
        converted(adc, reals, words)
        return adc.clipped[0] == 0
    return True


@kernel
def _feed(
    kept: Any, x: Vector, d: Vector, flags: int, nets: Vector, errors: Vector
) -> tuple[float, float, float]:
    """The energies. Those of values that aren't finite, or don't fit, stop it before any change."""
    loop, state, room, history, unused, inputs, targets, parts, lsb = kept
    heard, wanted = _taken(x, parts, inputs), _taken(d, parts, targets)
    if not heard + wanted < math.inf:
        return math.nan, math.nan, math.nan
    line, taken = room.line, len(x) * parts
    control = window(room.control, 0, taken // room.stride)
    for i in range(len(control)):
        control[i] = flags
    for i in range(len(history)):
        line[i] = history[i]
    used = window(line, unused, len(history) + taken - unused)
    _call(loop, Piece(used, room.stride, room.targets, control, room.nets, room.errors), state)
    latest = window(line, taken, len(history))
    for i in range(len(history)):
        history[i] = latest[i]
    for i in range(len(nets)):
        nets[i], errors[i] = room.nets[i] * lsb, room.errors[i] * lsb
    return heard, wanted, power_of(errors, FLOAT)


class Feeder:
    """For a design that `can_be_fed`. It shares the layer's state, and copies its settings."""

    def __init__(self, design: CoreSpec, layer: Layer) -> None:
        q, regressor = design.precision, layer.regressor
        self.dtype = np.dtype(complex if design.is_complex else float)
        self._outputs, self._nets, self._stride = design.outputs, design.nets, regressor.stride
        self._row = regressor.stride // design.parts
        self.most_inputs, most = SHORT // design.parts, SHORT // regressor.stride
        self._channels, self._kinds = design.inputs, "biuf" + "c" * design.is_complex
        self._numbers = (float, np.float32, *(complex, np.complex64) * design.is_complex)
        self._single = tuple(np.zeros((2, 1), self.dtype))

        history = regressor.history.ravel()
        line = np.zeros(len(history) + SHORT, layer.dtype)
        targets, nets, errors = np.zeros((3, most * design.nets), layer.dtype)
        room = Piece(line, regressor.stride, targets, np.zeros(most, np.uint8), nets, errors)
        ports = [_Port(words, words, None) for words in (line[len(history) :], targets)]
        if q:
            formats = zip(ports, (q.input, q.output), strict=True)
            ports = [_Port(np.zeros(len(w)), w, Adc.of(form)) for (_, w, _), form in formats]
        self._inputs, self._targets = (port.reals for port in ports)
        loop, state = layer.loop_for(most)
        code = compiled_for(loop, *map(typeof, (room, *state)))
        address = code.library.get_pointer_to_function(code.fndesc.llvm_func_name)
        lsb = q.output.lsb if q else 1.0
        kept = address, state, room, history, regressor.unused, *ports, design.parts, lsb

        self._space = np.zeros(_KEPT_BYTES, np.uint8)
        self._kept = self._space.ctypes.data, kept
        given = types.Array(typeof(self.dtype.type()), 1, "A", readonly=True)
        kinds = _Kept(typeof(kept).types), given, given, types.intp, *[types.float64[::1]] * 2
        self._entry = compiled_for(_feed, *kinds).entry_point

    def __reduce__(self) -> tuple[Any, ...]:
        """It holds addresses, so a copy of its owner gets None."""
        return type(None), ()

    def feed(self, x: Any, d: Any, flags: int, most: int = SHORT) -> Fed | None:
        """For at `most` so many results, as real parts. None, with nothing changed, for values that
        are too many, of the wrong shape or kind, not finite, or beyond their format.
        """
        dtype, outputs = self.dtype, self._outputs
        if type(x) is not ndarray or x.dtype is not dtype or not x.ndim == self._channels == 1:
            x = self._flat(x, self._channels, 0)
        if type(d) is not ndarray or d.dtype is not dtype or not d.ndim == outputs == 1:
            d = self._flat(d, outputs, 1)
        results = len(d) // outputs
        if not (0 < results <= most and results * self._row == len(x) <= self.most_inputs):
            return None
        nets, errors = empty(size := results * self._nets), empty(size)
        heard, wanted, missed = self._entry(self._kept, x, d, flags, nets, errors)
        return (nets, errors, heard, wanted, missed) if heard >= 0 else None

    def taken(self, results: int) -> tuple[Vector, Vector]:
        """The parts of the inputs and the targets for the last call's results."""
        return self._inputs[: results * self._stride], self._targets[: results * self._nets]

    def _flat(self, values: Any, columns: int, port: int) -> NDArray[Any]:
        """As a vector of this feeder's type. It is empty if they won't do."""
        if isinstance(values, self._numbers) and columns == 1:
            single = self._single[port]
            single[0] = values
            return single
        try:
            array = np.asarray(values)
        except ValueError:  # rows of several lengths
            return np.zeros(0)
        fits = (array.ndim < 2 and columns == 1) or array.shape[1:] == (columns,)
        if fits and array.size <= SHORT and array.dtype.kind in self._kinds:
            return array.astype(self.dtype, copy=False).ravel()
        return np.zeros(0)
