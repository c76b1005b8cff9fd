"""A float table's rows, scaled as they are read, so that they are neither copied nor shuffled.

Each row passes through vector registers, and is padded with zeros to fill the last of them. The
delta rule takes many epochs in one call, and one pass over the rows scores all their weights.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline.engine.arithmetic import FLOAT, Cut, Vector
from adaline.engine.compiling import inline, kernel
from adaline.engine.intrinsics import prefetch, window
from adaline.engine.lanes import (
    Lanes,
    aligned,
    first,
    leading,
    of_width,
    rest,
    store,
    total,
    totals,
)
from adaline.engine.step import slowed
from adaline.engine.update import moved
from adaline.spec.core import CoreSpec
from adaline.stream import SHRINK_MASK, SHRINK_SHIFT

_WIDTH = 8
_TILE = 4  # rows that are taken together
_READ_AHEAD = 512  # values
_IN_CACHE = 1 << 15  # values that are turned from columns into rows at a time
lanes_at, zeros = of_width(_WIDTH)
tile_at, tile_zeros = of_width(_TILE)


def has_linear_nets(design: CoreSpec) -> bool:
    """Whether `ScaledRows.nets` gives the design's nets."""
    return not (design.precision or design.taps or design.learning_rule.is_layered)


def learns_by_delta_rule(design: CoreSpec) -> bool:
    """Whether `ScaledRows.learn` does the design's learning."""
    plain = design.learning_rule.is_lms and not (design.leak or design.batched)
    return has_linear_nets(design) and plain and not design.architecture.tree_radix


class _Rows(NamedTuple):
    values: Vector  # row after row
    width: int
    offset: Vector  # padded, as is the scale
    scale: Vector
    ahead: int  # rows that are asked for before they are needed


class Sizes(NamedTuple):
    """Of scaled rows. A power is a row's sum of squares."""

    power: float  # the mean; it is finite only if all the values are
    peak_power: float
    peak: float


@inline
def _scaled(rows: _Rows, row: int, later: int, i: int) -> Lanes:
    """The row's values from i on. Those of a `later` row are asked for."""
    values, width, offset, scale, _ = rows
    prefetch(values, later * width + i)
    if i + _WIDTH <= width:
        x = lanes_at(values, row * width + i)
    else:
        x = leading(zeros(), values, row * width + i, width - i)
    return (x - lanes_at(offset, i)) * lanes_at(scale, i)


@kernel
def _moments(rows: _Rows, count: int, sums: Vector, squares: Vector) -> None:
    for start in range(0, count, _TILE):
        for i in range(0, rows.width, _WIDTH):
            plain = squared = zeros()
            for row in range(start, min(start + _TILE, count)):
                x = _scaled(rows, row, row + rows.ahead, i)
                plain, squared = plain + x, squared + x * x
            store(sums, i, lanes_at(sums, i) + plain)
            store(squares, i, lanes_at(squares, i) + squared)


@kernel
def _sizes(rows: _Rows, count: int, ends: Vector) -> tuple[float, float]:
    """The rows' energy and their largest power. `ends` gets each lane's lowest and highest."""
    energy = peak_power = 0.0
    low = high = zeros()
    for row in range(count):
        squares = zeros()
        for i in range(0, rows.width, _WIDTH):
            x = _scaled(rows, row, row + rows.ahead, i)
            squares, low, high = squares + x * x, min(low, x), max(high, x)
        power = total(squares)
        energy, peak_power = energy + power, max(peak_power, power)
    store(ends, 0, low)
    store(ends, _WIDTH, high)
    return energy, peak_power


@kernel
def _nets(
    rows: _Rows, count: int, weights: Vector, biases: Vector, nets: Vector, gap: int
) -> float:
    """For weights that hold the scale. Each unit's nets begin a `gap` on. Returns their sum.

    Four rows share each reading of the weights. The last row makes up the last four.
    """
    values, width, offset, _, _ = rows
    whole, left = width & -_TILE, width % _TILE
    last, checksum = (count - 1) * width, tile_zeros()
    block = max(_READ_AHEAD // width & -_TILE, _TILE)  # rows that all units take in turn
    for start in range(0, count, block):
        for unit in range(len(biases)):
            w, bias = window(weights, unit * len(offset), width), window(biases, unit, 1)[0]
            for row in range(start, min(start + block, count), _TILE):
                at = row * width
                at_b, at_c = min(at + width, last), min(at + 2 * width, last)
                at_d, later = min(at + 3 * width, last), at + 2 * block * width
                a = b = c = d = tile_zeros()
                for i in range(0, whole, _TILE):
                    prefetch(values, later + _TILE * i)
                    prefetch(values, later + _TILE * i + _WIDTH)
                    factor, centre = tile_at(w, i), tile_at(offset, i)
                    a += (tile_at(values, at + i) - centre) * factor
                    b += (tile_at(values, at_b + i) - centre) * factor
                    c += (tile_at(values, at_c + i) - centre) * factor
                    d += (tile_at(values, at_d + i) - centre) * factor
                if left:
                    factor, centre = tile_at(w, whole), tile_at(offset, whole)
                    a += (leading(tile_zeros(), values, at + whole, left) - centre) * factor
                    b += (leading(tile_zeros(), values, at_b + whole, left) - centre) * factor
                    c += (leading(tile_zeros(), values, at_c + whole, left) - centre) * factor
                    d += (leading(tile_zeros(), values, at_d + whole, left) - centre) * factor
                found, place = totals(a, b, c, d) + bias, unit * gap + row
                checksum += found
                if row + _TILE <= count:
                    store(nets, place, found)
                    continue
                for k in range(count - row):
                    nets[place + k], found = first(found), rest(found)
    return total(checksum)


@kernel
def _learn(
    rows: _Rows,
    targets: Vector,
    order: Vector,
    control: NDArray[np.uint8],
    step: float,
    bias_input: float,
    weights: Vector,
    biases: Vector,
    room: Vector,
    epochs: int,
) -> tuple[float, float]:
    """The weights and biases hold a set for the start, and get one more for each epoch.

    One pass over a unit's weights applies a row's update and takes the next row's sum. So the
    `room` has two rows, and then each unit's gain. Returns the largest net and error.
    """
    padded, count, end = len(rows.offset), len(order) // epochs, len(order) - 1
    units, now = len(room) - 2 * padded, 0
    net_peak = error_peak = 0.0
    for epoch in range(epochs):
        source, own, gain = epoch * units, (epoch + 1) * units, 0.0
        for n in range(count + 1):  # the last pass only learns
            at = epoch * count + min(n, count - 1)
            row, later = window(order, at, 1)[0], window(order, min(at + rows.ahead, end), 1)[0]
            now, before = padded - now, now
            prefetch(rows.values, (later + 1) * rows.width - 1)
            prefetch(targets, later * units)
            rate = slowed(step, 0, window(control, at, 1)[0] >> SHRINK_SHIFT & SHRINK_MASK).factor
            for unit in range(units):
                kept = window(room, 2 * padded + unit, 1)
                if units > 1:  # else it stays in a register, for which the next row is waiting
                    gain = kept[0]
                bias = window(biases, source + unit, 1)[0] + gain * bias_input
                sums = zeros()
                for i in range(0, padded, _WIDTH):
                    x = lanes_at(room, now + i) if unit else _scaled(rows, row, later, i)
                    store(room, now + i, x)
                    w = lanes_at(weights, (source + unit) * padded + i)
                    change = lanes_at(room, before + i) * gain
                    w, _ = moved(w, change, Cut(0, 0, 0), 0, FLOAT, None)
                    store(weights, (own + unit) * padded + i, w)
                    sums += w * x
                window(biases, own + unit, 1)[0], gain = bias, 0.0
                if n < count:
                    net = total(sums) + bias
                    error = window(targets, row * units + unit, 1)[0] - net
                    net_peak, error_peak = max(net_peak, abs(net)), max(error_peak, abs(error))
                    gain = rate * error
                kept[0] = gain
            source = own
    return net_peak, error_peak


@kernel
def _turn(columns: Vector, length: int, start: int, width: int, rows: Vector) -> None:
    """Fill the rows, from the `start` on. The last columns are taken again to make up a tile."""
    for i in range(0, width, _TILE):
        for row in range(len(rows) // width):
            for k in range(_TILE):
                column = min(i + k, width - 1)
                value = window(columns, column * length + start + row, 1)[0]
                window(rows, row * width + column, 1)[0] = value


def row_major(values: Vector, start: int = 0, stop: int | None = None) -> Vector:
    """These rows in C order. A data frame's columns are turned faster than NumPy turns them."""
    part, (length, width) = values[start:stop], values.shape
    if values.flags.c_contiguous or not values.flags.f_contiguous:
        return np.ascontiguousarray(part)
    rows, size = np.empty(part.shape, part.dtype), _rows_in_cache(width)
    for at in range(0, len(rows), size):
        _turn(_flat(values.T), length, start + at, width, rows[at : at + size].ravel())
    return rows


def _rows_in_cache(width: int) -> int:
    return max(_IN_CACHE // width, _WIDTH)


def _flat(values: Vector) -> Vector:
    """Read-only, as a data frame's values are, so that one kernel serves both kinds."""
    flat = values.reshape(-1)
    flat.flags.writeable = False
    return flat


class ScaledRows:
    """(values − offset) · scale, of float64 or float32 values. Any bias is the last weight."""

    def __init__(self, values: Vector, offset: Sequence[float], scale: Sequence[float]) -> None:
        self.values, self._width = values, values.shape[1]
        self._padded = self._width + -self._width % _WIDTH
        self._offset, self._scale = np.zeros(self._padded), np.zeros(self._padded)
        self._offset[: len(offset)], self._scale[: self._width] = offset, scale or 1

    def _rows(self, start: int = 0, stop: int | None = None) -> _Rows:
        values, ahead = _flat(row_major(self.values, start, stop)), _READ_AHEAD // self._padded
        return _Rows(values, self._width, self._offset, self._scale, ahead + _TILE)

    def moments(self) -> tuple[Vector, Vector]:
        """Each column's mean and mean square."""
        sums = np.zeros((2, self._padded))
        _moments(self._rows(), len(self.values), sums[0], sums[1])
        sums /= len(self.values)
        return sums[0, : self._width], sums[1, : self._width]

    def sizes(self) -> Sizes:
        ends = np.empty(2 * _WIDTH)
        energy, peak_power = _sizes(self._rows(), len(self.values), ends)
        return Sizes(energy / len(self.values), peak_power, max(map(abs, ends.tolist())))

    def nets(self, weights: Vector, part: slice = slice(None)) -> tuple[Vector, bool]:
        """(units, rows), and whether they are plainly finite. If so, the values are too."""
        start, stop, _ = part.indices(len(self.values))
        nets, (w, biases) = np.empty((len(weights), stop - start)), self._split(weights, 1)
        w *= self._scale
        size = stop - start if self.values.flags.c_contiguous else _rows_in_cache(self._width)
        checksum, gap = 0.0, stop - start
        for at in range(start, stop, size):
            count, place = min(size, stop - at), nets.ravel()[at - start :]
            checksum += _nets(self._rows(at, at + count), count, w.ravel(), biases, place, gap)
        return nets, math.isfinite(checksum)

    def learn(
        self,
        weights: Vector,
        step: float,
        targets: Vector,
        orders: NDArray[np.intp],
        control: NDArray[np.uint8],
    ) -> tuple[Vector, float, float]:
        """An epoch for each of the `orders`: the weights after each, and the peak net and error."""
        (units, fan_in), epochs = weights.shape, len(orders)
        w, biases = self._split(weights, 1 + epochs)
        w, room = aligned(w), aligned(np.zeros(2 * self._padded + units))
        data = self._rows(), _flat(targets), orders.ravel(), control
        peaks = _learn(*data, step, float(fan_in - self._width), w.ravel(), biases, room, epochs)
        reached = np.empty((epochs * units, fan_in))
        reached[:, -1] = biases[units:]
        reached[:, : self._width] = w[units:, : self._width]
        return reached.reshape(epochs, units, fan_in), *peaks

    def _split(self, weights: Vector, sets: int) -> tuple[Vector, Vector]:
        """The weights, padded, and the biases. They are the first of so many sets."""
        units, fan_in = weights.shape
        w, biases = np.zeros((sets * units, self._padded)), np.zeros(sets * units)
        w[:units, : self._width] = weights[:, : self._width]
        if fan_in > self._width:
            biases[:units] = weights[:, -1]
        return w, biases
