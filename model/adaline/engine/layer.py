"""One layer of ADALINEs with its state, and the kernel that suits it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adaline.engine.adc import Adc
from adaline.engine.arithmetic import Arithmetic, Vector
from adaline.engine.criterion import criterion_of
from adaline.engine.decider import Decider
from adaline.engine.lanes import aligned
from adaline.engine.loop import Learning, Memory, Piece, any_rule, one_unit, short_filter
from adaline.engine.madaline import vote_of
from adaline.engine.regressor import DelayLine
from adaline.engine.step import Step
from adaline.engine.tally import Counts
from adaline.engine.update import DELTA_RULE, Update
from adaline.spec.core import CoreSpec

_SHORT_FILTER = 24  # weights that fit in the registers

Loop = tuple[Callable[..., None], tuple[Any, ...]]  # a kernel, and its arguments after the piece


class Layer:
    def __init__(self, design: CoreSpec, index: int, counts: Counts) -> None:
        (units, fan_in), rule = design.layers[index], design.learning_rule
        delay, beat = design.stale_samples, design.samples_per_clock
        self.dtype = dtype = np.float64 if design.precision is None else np.int64
        self.units, self.counts = units, counts
        self.regressor = DelayLine(design, index, dtype)
        self.arithmetic = Arithmetic.of(design, index)
        stages = criterion_of(rule), Step.of(design, index), Update.of(design), *vote_of(design)
        self.learning = Learning(*stages, design.learns_on_chip, design.batched, delay, beat)

        # None leaves complex numbers out of the kernel. Equalizers of both kinds share one.
        self.paired = design.is_complex if design.is_complex or design.constellation else None
        self.decider = Decider.of(design, dtype) if design.constellation else None

        usual = (rule.criterion, rule.chooser) == ("difference", "all") and not self.decider
        online = not (design.frozen or design.batched or delay)
        self.single = units == 1 and counts is None and usual and online
        plain = self.learning.update == DELTA_RULE and not design.bias
        self.short = self.single and plain and dtype is np.float64 and fan_in <= _SHORT_FILTER

        ring = 1 << delay.bit_length()
        weights = aligned(np.zeros((units, fan_in), dtype))
        self.memory = Memory(
            weights=weights,
            seen=aligned(weights) if design.batched else weights,
            level=np.zeros(2 * beat, dtype),
            position=np.zeros(2, np.int64),
            queued_errors=np.zeros((ring, units), dtype),
            queued_learners=np.zeros((ring, units), np.bool_),
            queued_factors=np.zeros(ring, dtype),
            queued_shifts=np.zeros(ring, np.int64),
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        # joblib and Dask may hand arrays over read-only, and one array as two.
        vars(self).update(state)
        self.decider = self.decider and self.decider.writable()
        self.regressor.history = self.regressor.history.copy()
        memory = Memory(*map(aligned, self.memory))
        self.memory = memory if self.learning.batched else memory._replace(seen=memory.weights)

    @property
    def weights(self) -> Vector:
        return self.memory.weights[:, self.regressor.order]

    @weights.setter
    def weights(self, weights: Vector) -> None:
        order = self.regressor.order
        self.memory.weights[:, order] = self.memory.seen[:, order] = weights

    @property
    def held_samples(self) -> int:
        """Of those that were to learn, how many the rule chose not to learn from."""
        return 0

    @property
    def blind_samples(self) -> int:
        """From how many samples an equalizer's slowest output has learned by the blind error."""
        return int(self.decider.blind_samples.max()) if self.decider else 0

    def restart(self, weights: Vector) -> None:
        """Set the weights, and any copies of them that the rule keeps."""
        self.weights = weights

    def expect_gain(self, design: CoreSpec) -> None:
        """Go on with the design's `expected_gain`. The target's peak was counted by the old one."""
        self.learning = self.learning._replace(step=Step.of(design, 0))
        self.memory.level[1::2] = 0

    def run(
        self, inputs: Vector, targets: Vector, control: NDArray[np.uint8], adc: Adc | None = None
    ) -> tuple[Vector, Vector]:
        """Nets and errors, for C-ordered arrays of this layer's dtype.

        They may also be narrower floats, which are widened a block at a time.
        A `single` layer with no delay line also takes real inputs, and an `adc` to convert them.
        """
        results = np.empty((2, len(control), self.units), self.dtype)
        stride = self.regressor.stride
        if len(self.regressor.bulk):
            inputs = self.regressor.held_back(inputs)
        narrow = inputs.dtype.type is np.float32 or targets.dtype.type is np.float32
        if not (len(self.regressor.history) or narrow):  # the rows are the line: a quicker call
            flat = results.reshape(2, -1)
            self._loop(
                Piece(inputs.ravel(), stride, targets.ravel(), control, flat[0], flat[1]), adc
            )
            return results[0], results[1]
        nets, errors = results
        for line, part in self.regressor.lines(inputs):
            wanted = targets[part].astype(self.dtype, copy=False).ravel()
            rest = wanted, control[part], nets[part].ravel(), errors[part].ravel()
            self._loop(Piece(line, stride, *rest), adc)
        return nets, errors

    def loop_for(self, samples: int, adc: Adc | None = None) -> Loop:
        """For pieces of at most so many samples."""
        memory, learning, q = self.memory, self.learning, self.arithmetic
        w = memory.weights[0]
        if self.short:
            return short_filter, (w, (0.0,) * len(w), memory.level, learning.step, q)
        if self.single:
            words = aligned(np.empty(self.regressor.stride, np.int64)) if adc else None
            update = None if learning.update == DELTA_RULE else learning.update
            return one_unit, (w, memory.level, learning.step, update, q, adc, words)
        return any_rule, (memory, learning, q, self.counts, self.paired, self.decider)

    def _loop(self, piece: Piece, adc: Adc | None) -> None:
        loop, state = self.loop_for(len(piece.control), adc)
        if unused := self.regressor.unused:
            piece = piece._replace(line=piece.line[unused:])
        loop(piece, *state)
