"""A float table's rows, scaled as they are read, so that they are neither copied nor shuffled.

Each row passes through vector registers, and is padded with zeros to fill the last of them. The
delta rule takes many epochs in one call, and one pass over the rows scores all their weights.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline.engine.arithmetic import FLOAT, Vector
from adaline.engine.compiling import inline, kernel
from adaline.engine.criterion import criterion_of, error_of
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
from adaline.spec.core import CoreSpec
from adaline.stream import SHRINK_MASK, SHRINK_SHIFT

_WIDTH = 8
_TILE = 4  # rows that are taken together
_READ_AHEAD = 512  # values
_RUN = 512  # values of a column that are taken at a time
lanes_at, zeros = of_width(_WIDTH)
tile_at, tile_zeros = of_width(_TILE)


def has_linear_nets(design: CoreSpec) -> bool:
    """Whether `ScaledRows.nets` gives the design's nets."""
    return not (design.precision or design.taps or design.learning_rule.is_layered)


def learns_by_delta_rule(design: CoreSpec) -> bool:
    """Whether `ScaledRows.learn` does the design's learning: LMS's, or the perceptron's."""
    rule = design.learning_rule
    plain = rule.step == "constant" and rule.chooser == "all" and not rule.takes_a_sign
    online = not (design.leak or design.batched or design.architecture.tree_radix)
    return has_linear_nets(design) and plain and online


class _Rows(NamedTuple):
    values: Vector  # row after row
    width: int
    offset: Vector  # padded, as is the scale
    scale: Vector
    ahead: int  # rows that are asked for before they are needed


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
def _powers(rows: _Rows, count: int) -> tuple[float, float]:
    """The rows' energy, and their largest power."""
    energy = peak_power = 0.0
    for row in range(count):
        squares = zeros()
        for i in range(0, rows.width, _WIDTH):
            x = _scaled(rows, row, row + rows.ahead, i)
            squares += x * x
        power = total(squares)
        energy, peak_power = energy + power, max(peak_power, power)
    return energy, peak_power


@inline
def _put(nets: Vector, place: int, tile: Lanes, count: int) -> None:
    """At most so many of the tile's lanes."""
    if count >= _TILE:
        store(nets, place, tile)
        return
    for k in range(count):
        nets[place + k], tile = first(tile), rest(tile)


@kernel
def _nets(rows: _Rows, count: int, weights: Vector, biases: Vector, nets: Vector) -> float:
    """For weights that hold the scale. The nets go unit after unit. Returns their sum.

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
                found = totals(a, b, c, d) + bias
                checksum += found
                _put(nets, unit * count + row, found, count - row)
    return total(checksum)


@kernel
def _column_nets(
    columns: _Rows, count: int, weights: Vector, biases: Vector, nets: Vector, room: Vector
) -> float:
    """As `_nets`, and to the bit, for values that lie column after column, as a data frame's do.

    The `room` starts at zero. It holds a run of each unit's four partial sums.
    """
    values, width, offset, _, _ = columns
    checksum = tile_zeros()
    for start in range(0, count, _RUN):
        length = min(_RUN, count - start)
        whole, left = length & -_TILE, length % _TILE
        for column in range(width):
            at, centre = column * count + start, offset[column]
            for unit in range(len(biases)):
                factor = weights[unit * len(offset) + column]
                sums = window(room, (unit * _TILE + column % _TILE) * _RUN, _RUN)
                for i in range(0, whole, _TILE):
                    prefetch(values, at + count + i)
                    store(sums, i, tile_at(sums, i) + (tile_at(values, at + i) - centre) * factor)
                if left:
                    x = leading(tile_zeros(), values, at + whole, left)
                    store(sums, whole, tile_at(sums, whole) + (x - centre) * factor)
        for unit in range(len(biases)):
            for i in range(0, length, _TILE):
                at = unit * _TILE * _RUN + i
                low = tile_at(room, at) + tile_at(room, at + _RUN)
                high = tile_at(room, at + 2 * _RUN) + tile_at(room, at + 3 * _RUN)
                found = low + high + biases[unit]
                checksum += found
                _put(nets, unit * count + start + i, found, length - i)
                for k in range(_TILE):
                    store(room, at + k * _RUN, tile_zeros())
    return total(checksum)


@kernel
def _learn(
    rows: _Rows,
    targets: Vector,
    order: Vector,
    control: NDArray[np.uint8],
    criterion: int,
    step: float,
    bias_input: float,
    weights: Vector,
    biases: Vector,
    room: Vector,
    epochs: int,
) -> tuple[float, float, float, float]:
    """The weights and biases hold a set for the start, and get one more for each epoch.

    One pass over a unit's weights applies a row's update and takes the next row's sum. So the
    `room` has two rows, and then each unit's gain. Returns the largest net and error, and the
    energy and the largest power of all the rows that it took.
    """
    padded, count, end = len(rows.offset), len(order) // epochs, len(order) - 1
    units, now = len(room) - 2 * padded, 0
    net_peak = error_peak = energy = peak_power = 0.0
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
                sums = squares = zeros()
                for i in range(0, padded, _WIDTH):
                    x = lanes_at(room, now + i) if unit else _scaled(rows, row, later, i)
                    store(room, now + i, x)
                    w = lanes_at(weights, (source + unit) * padded + i)
                    w += lanes_at(room, before + i) * gain
                    store(weights, (own + unit) * padded + i, w)
                    sums, squares = sums + w * x, squares + x * x
                window(biases, own + unit, 1)[0], gain = bias, 0.0
                if n < count:
                    net = total(sums) + bias
                    target = window(targets, row * units + unit, 1)[0]
                    error = error_of(target, net, criterion, FLOAT, None)
                    net_peak, error_peak = max(net_peak, abs(net)), max(error_peak, abs(error))
                    gain = rate * error
                    if not unit:
                        power = total(squares)
                        energy, peak_power = energy + power, max(peak_power, power)
                kept[0] = gain
            source = own
    return net_peak, error_peak, energy, peak_power


def _flat(values: Vector) -> Vector:
    """In C order, and read-only as a data frame's values are, so that one kernel serves both."""
    flat = values.ravel()
    flat.setflags(write=False)
    return flat


class ScaledRows:
    """(values − offset) · scale, of float64 or float32 values. Any bias is the last weight."""

    def __init__(self, values: Vector, offset: Sequence[float], scale: Sequence[float]) -> None:
        self.values, self._width = values, values.shape[1]
        self._padded = self._width + -self._width % _WIDTH
        self._powers: tuple[float, float] | None = None
        self._offset, self._scale = np.zeros(self._padded), np.zeros(self._padded)
        self._offset[: len(offset)], self._scale[: self._width] = offset, scale or 1

    def _rows(self, values: Vector) -> _Rows:
        ahead = _READ_AHEAD // self._padded + _TILE
        return _Rows(_flat(values), self._width, self._offset, self._scale, ahead)

    def moments(self) -> tuple[Vector, Vector]:
        """Each column's mean and mean square."""
        sums = np.zeros((2, self._padded))
        _moments(self._rows(self.values), len(self.values), sums[0], sums[1])
        sums /= len(self.values)
        return sums[0, : self._width], sums[1, : self._width]

    def powers(self) -> tuple[float, float]:
        """The mean and the largest of the rows' sums of squares. `learn` finds them on its way.

        The mean is finite only if all the values are.
        """
        if self._powers is None:
            energy, peak_power = _powers(self._rows(self.values), len(self.values))
            self._powers = energy / len(self.values), peak_power
        return self._powers

    def nets(self, weights: Vector, part: slice = slice(None)) -> tuple[Vector, bool]:
        """(units, rows), and whether they are plainly finite. If so, the values are too."""
        values, (w, biases) = self.values[part], self._split(weights, 1)
        w *= self._scale
        nets = np.empty((len(weights), len(values)))
        given = len(values), w.ravel(), biases, nets.ravel()
        if values.flags.fnc:
            room = aligned(np.zeros(len(weights) * _TILE * _RUN))
            return nets, math.isfinite(_column_nets(self._rows(values.T), *given, room))
        return nets, math.isfinite(_nets(self._rows(values), *given))

    def learn(
        self,
        design: CoreSpec,
        weights: Vector,
        targets: Vector,
        orders: NDArray[np.intp],
        control: NDArray[np.uint8],
    ) -> tuple[Vector, float, float]:
        """An epoch for each of the `orders`: the weights after each, and the peak net and error."""
        (units, fan_in), epochs = weights.shape, len(orders)
        w, biases = self._split(weights, 1 + epochs)
        w, room = aligned(w), aligned(np.zeros(2 * self._padded + units))
        data = self._rows(self.values), _flat(targets), orders.ravel(), control
        state = w.ravel(), biases, room
        rule = criterion_of(design.learning_rule), design.step, float(design.bias)
        net, error, energy, peak_power = _learn(*data, *rule, *state, epochs)
        self._powers = self._powers or (energy / orders.size, peak_power)
        reached = np.empty((epochs * units, fan_in))
        reached[:, -1] = biases[units:]
        reached[:, : self._width] = w[units:, : self._width]
        return reached.reshape(epochs, units, fan_in), net, error

    def _split(self, weights: Vector, sets: int) -> tuple[Vector, Vector]:
        """The weights, padded, and the biases. They are the first of so many sets."""
        units, fan_in = weights.shape
        w, biases = np.zeros((sets * units, self._padded)), np.zeros(sets * units)
        w[:units, : self._width] = weights[:, : self._width]
        if fan_in > self._width:
            biases[:units] = weights[:, -1]
        return w, biases
