"""One layer of ADALINEs with its state, and the kernel that suits it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from adaline.adc import Adc
from adaline.constants import arithmetic_of, rule_of
from adaline.design import Design
from adaline.kernels import Memory, any_rule, one_unit, short_filter
from adaline.passes import variant_of
from adaline.rules import Vector
from adaline.tally import Counts

_COPY_UP_TO = 4096  # input values; a longer stream is read where it lies
_SHORT_FILTER = 24  # weights that fit in the registers
_CACHE_LINE = 64  # bytes


class Layer:
    def __init__(self, design: Design, index: int, counts: Counts) -> None:
        units, fan_in = design.layers[index]
        self.dtype = dtype = np.float64 if design.precision is None else np.int64
        self.units, self.counts = units, counts
        self.arithmetic, self.rule = arithmetic_of(design, index), rule_of(design)
        self.taps = 1 if index else max(design.taps, 1)
        self.channels = (fan_in - design.bias) // self.taps
        self.history = np.zeros((self.taps - 1 + self.rule.delay, self.channels), dtype)
        unusual = design.learns_from_signs or design.frozen or design.batched or self.rule.delay
        self.single = units == 1 and counts is None and not unusual
        plain = design.rule in ("lms", "nlms") and not (design.bias or design.leak)
        self.short = self.single and plain and dtype is np.float64 and fan_in <= _SHORT_FILTER
        self.variant = dtype.__name__ + ("" if counts is None else "_tallied")

        # Where each of the design's weights sits in a slice of the line.
        places = np.arange(fan_in - design.bias).reshape(self.taps, self.channels)[::-1].T
        self.order = np.append(places, np.arange(places.size, fan_in))

        ring = 1 << self.rule.delay.bit_length()
        weights = _aligned(np.zeros((units, fan_in), dtype))
        self.memory = Memory(
            weights=weights,
            seen=_aligned(weights) if design.batched else weights,
            level=np.zeros(2, dtype),
            position=np.zeros(2, np.int64),
            queued_errors=np.zeros((ring, units), dtype),
            queued_learners=np.zeros((ring, units), np.bool_),
            queued_factors=np.zeros(ring, dtype),
            queued_shifts=np.zeros(ring, np.int64),
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        # joblib and Dask may hand arrays over read-only, and one array as two.
        vars(self).update(state)
        memory = Memory(*map(_aligned, self.memory))
        self.memory = memory if self.rule.batched else memory._replace(seen=memory.weights)

    @property
    def weights(self) -> Vector:
        return self.memory.weights[:, self.order]

    @weights.setter
    def weights(self, weights: Vector) -> None:
        self.memory.weights[:, self.order] = self.memory.seen[:, self.order] = weights

    def run(
        self, inputs: Vector, targets: Vector, control: NDArray[np.uint8]
    ) -> tuple[Vector, Vector]:
        """Nets and errors, for C-ordered arrays of this layer's dtype."""
        nets, errors = np.empty((2, len(control), self.units), self.dtype)
        kept = len(self.history)
        if not kept:
            self._loop(inputs, targets, control, nets, errors)
            return nets, errors
        head = len(control) if inputs.size <= _COPY_UP_TO else min(kept, len(control))
        line = np.concatenate((self.history, inputs[:head]))
        self._loop(line, targets[:head], control[:head], nets[:head], errors[:head])
        if head < len(control):
            line = inputs
            self._loop(line, targets[head:], control[head:], nets[head:], errors[head:])
        self.history = line[-kept:].copy()
        return nets, errors

    def run_rows(
        self, rows: Vector, targets: Vector, control: NDArray[np.uint8], adc: Adc
    ) -> tuple[Vector, Vector]:
        """`run` for a `single` layer with no delay line, converting real rows as it goes."""
        nets, errors = np.empty((2, len(control), 1), self.dtype)
        flat, memory = rows.ravel(), self.memory
        samples = flat, self.channels, targets.ravel(), control, nets.ravel(), errors.ravel()
        state = memory.weights[0], memory.level, self.arithmetic, self.rule
        words = _aligned(np.empty(self.channels, np.int64))
        one_unit(f"rows_{variant_of(flat)}")(*samples, *state, adc, words)
        return nets, errors

    def _loop(
        self, line: Vector, targets: Vector, control: Vector, nets: Vector, errors: Vector
    ) -> None:
        flat, memory, q = line.ravel(), self.memory, self.arithmetic
        if not self.single:
            loop = any_rule(self.variant)
            loop(
                flat,
                self.channels,
                targets,
                control,
                nets,
                errors,
                memory,
                q,
                self.rule,
                self.counts,
            )
            return
        samples = flat, self.channels, targets.ravel(), control, nets.ravel(), errors.ravel()
        w, rest = memory.weights[0], (memory.level, q, self.rule)
        if self.short:
            w[:] = short_filter(str(len(w)))(*samples, tuple(w.tolist()), *rest)
        else:
            one_unit(self.variant)(*samples, w, *rest, None, None)


def _aligned(array: Vector) -> Vector:
    """A copy that starts on a cache line, so that no vector load or store straddles two."""
    space = np.empty(array.nbytes + _CACHE_LINE, np.uint8)
    start = -space.ctypes.data % _CACHE_LINE
    copy = space[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[:] = array
    return copy
