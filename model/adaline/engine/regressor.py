"""What x is: a row of inputs, or the contents of each channel's delay line.

A `line` holds the inputs sample after sample, behind as many earlier samples as the delay line and
the rule still need. So any sample's input vector is one slice of it, oldest tap first.
A complex value's two parts lie side by side.
"""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from adaline.engine.arithmetic import Vector
from adaline.engine.compiling import inline
from adaline.engine.intrinsics import prefetch
from adaline.spec.core import CoreSpec

_COPY_UP_TO = 4096  # input values; a longer stream is read where it lies
_WIDENED = 1 << 16  # narrower floats that are copied at a time, so that they stay in cache
# In values. Long rows come from memory, so each is asked for while earlier ones are worked on.
_LONG_ROW, _CACHE_LINE, _READ_AHEAD = 32, 8, 1024


class DelayLine:
    def __init__(self, design: CoreSpec, layer: int, dtype: type) -> None:
        taps, fan_in = 1 if layer else max(design.taps, 1), design.layers[layer][1]
        per_row, fed_back = design.samples_per_symbol, design.fed_back
        channels = (fan_in - design.bias - fed_back) // taps
        self.stride = channels * design.parts * per_row  # values in a row of the stream
        self.values = taps * channels * design.parts  # of the line, in one x
        rows = -(-taps // per_row)
        self.unused = rows * self.stride - self.values  # in the oldest of them
        earlier = design.stale_samples + design.guarded  # emphasis takes the sample before
        self.history: Vector = np.zeros((rows - 1 + earlier, self.stride), dtype)
        self.bulk: Vector = np.zeros((0 if layer else design.bulk_delay, self.stride), dtype)
        # Where each of the design's weights sits in x: a slice of the line, then the feedback.
        self.order, end = np.arange(fan_in), taps * channels
        _by_channel(self.order[:end], channels)
        if fed_back:
            _by_channel(self.order[end : end + fed_back], design.outputs)

    def held_back(self, inputs: Vector) -> Vector:
        """Take these samples into the bulk delay, and give those that leave it."""
        both = np.concatenate((self.bulk, inputs))
        self.bulk = both[len(inputs) :].copy()
        return both[: len(inputs)]

    def vectors(self, inputs: Vector) -> Vector:
        """Take these samples in: a row of x for each, in the order of the design's weights."""
        width = (len(self.history) + 1) * self.stride
        lines = (line for line, _ in self.lines(self.held_back(inputs)) if len(line) >= width)
        rows = [sliding_window_view(line, width)[:: self.stride] for line in lines]
        return np.vstack(rows).take(self.order[:width], axis=1) if rows else inputs

    def lines(self, inputs: Vector) -> Iterator[tuple[Vector, slice]]:
        """Take these samples in: flat lines, each with the samples that it is for."""
        kept = len(self.history)
        if inputs.dtype != self.history.dtype:
            size = -(-_WIDENED // self.stride)
            for start in range(0, len(inputs), size):
                line = np.concatenate((self.history, inputs[start : start + size]))
                yield line.ravel(), slice(start, start + size)
                self.history[:] = line[len(line) - kept :]
            return
        head = len(inputs) if inputs.size <= _COPY_UP_TO else min(kept, len(inputs))
        line = np.concatenate((self.history, inputs[:head]))
        yield line.ravel(), slice(head)
        if head < len(inputs):
            line = inputs
            yield line.ravel(), slice(head, None)
        self.history[:] = line[len(line) - kept :]


def _by_channel(places: Vector, channels: int) -> None:
    """Reorder them from sample after sample to channel after channel, with the newest first."""
    places[:] = places.reshape(-1, channels)[::-1].T.flatten()


@inline
def read_ahead(line: Vector, n: int, stride: int) -> None:
    if stride >= _LONG_ROW:
        for i in range(0, stride, _CACHE_LINE):
            prefetch(line, n * stride + i + _READ_AHEAD)
