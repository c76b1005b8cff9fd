"""MADALINE Rule II: on a wrong output, try flipping the hidden units that are nearest zero."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline.arithmetic import Number, normalised
from adaline.compiling import inline, kernel
from adaline.learner import Learner
from adaline.options import random_weights
from adaline.rules import Arithmetic, Vector, adapt, error_of, power_of, rate_for, weighted_sum
from adaline.stream import FREEZE, Stream
from adaline.tally import Counts

RESTART_EPOCHS = 50  # without success, after which the weights start afresh
TRIED_UNITS = 8  # of each layer, nearest zero first


class Network(NamedTuple):
    """Every layer in arrays as large as the largest."""

    units: NDArray[np.int64]  # (layers,)
    weights: Vector  # (layers, units, fan-in)
    nets: Vector  # (layers, units)
    signs: Vector  # (layers, units)
    nearest: NDArray[np.int64]  # scratch: a layer's units by |net|
    first: Arithmetic
    later: Arithmetic


@inline
def _forward(network: Network, x: Vector, first_layer: int, targets: Vector, counts: Counts) -> int:
    """Work out the layers from `first_layer` on, and count the wrong outputs."""
    for layer in range(first_layer, len(network.units)):
        source, q = _source(network, x, layer)
        for unit in range(network.units[layer]):
            net = weighted_sum(network.weights[layer, unit], source, q, counts)
            network.nets[layer, unit], network.signs[layer, unit] = net, 1 if net >= 0 else -1
    wrong = 0
    for output in range(len(targets)):
        wrong += (network.nets[-1, output] >= 0) != (targets[output] >= 0)
    return wrong


@inline
def _source(network: Network, x: Vector, layer: int) -> tuple[Vector, Arithmetic]:
    if layer:
        return network.signs[layer - 1, : network.units[layer - 1]], network.later
    return x, network.first


@inline
def _teach(
    network: Network, x: Vector, layer: int, unit: int, target: Number, control: int, counts: Counts
) -> None:
    """One normalised LMS step."""
    source, q = _source(network, x, layer)
    norm = max(power_of(source, q), q.input_one * q.input_one)
    error = error_of(target, network.nets[layer, unit], q, counts)
    rate = normalised(norm, rate_for(control, q))
    adapt(network.weights[layer, unit], source, error, rate, q, False, 0, counts)


@inline
def _helpful_flip(
    network: Network, x: Vector, layer: int, targets: Vector, wrong: int
) -> tuple[int, int]:
    """The first unit, or failing that pair, whose flip leaves fewer outputs wrong; else −1."""
    nets, signs, nearest = network.nets[layer], network.signs[layer], network.nearest
    for unit in range(network.units[layer]):
        place = unit
        while place and abs(nets[nearest[place - 1]]) > abs(nets[unit]):
            nearest[place] = nearest[place - 1]
            place -= 1
        nearest[place] = unit
    tried = min(network.units[layer], TRIED_UNITS)
    for pairs in range(2):
        for far in range(tried):
            for near in range(0 if pairs else far, far if pairs else far + 1):
                a, b = nearest[near], nearest[far]
                signs[a], signs[b] = -signs[a], -signs[b]
                if _forward(network, x, layer + 1, targets, None) < wrong:
                    return a, b
                signs[a], signs[b] = -signs[a], -signs[b]
    return -1, -1


@kernel
def rule_two(
    inputs: Vector,
    targets: Vector,
    control: NDArray[np.uint8],
    nets: Vector,
    errors: Vector,
    network: Network,
    counts: Counts,
) -> None:
    last, q = len(network.units) - 1, network.first
    for n in range(len(control)):
        x, d = inputs[n], targets[n]
        wrong = _forward(network, x, 0, d, counts)
        for output in range(len(d)):
            nets[n, output] = network.nets[last, output]
            errors[n, output] = error_of(d[output], nets[n, output], q, counts)
        for layer in range(last + 1):
            if not wrong or control[n] & FREEZE:
                break
            a, b = _helpful_flip(network, x, layer, d, wrong) if layer < last else (-1, -1)
            for unit in range(network.units[layer]):
                positive = network.nets[layer, unit] >= 0
                if unit in (a, b) or (layer == last and positive != (d[unit] >= 0)):
                    opposite = -q.output_one if positive else q.output_one
                    _teach(network, x, layer, unit, opposite, control[n], counts)
            wrong = _forward(network, x, layer, d, None)


class LayeredLearner(Learner):
    """A Rule II net that learns, as its core doesn't."""

    def begin_epoch(self, epoch: int) -> None:
        if epoch and epoch % RESTART_EPOCHS == 0:
            self.load(random_weights(self.design, self.design.recipe.seed, epoch))

    def nets_and_errors(self, stream: Stream) -> tuple[NDArray[Any], NDArray[Any]]:
        first, *_, last = layers = self._layers
        units, fan_ins = np.array(self.design.layers).T
        weights = np.zeros((len(layers), max(units), max(fan_ins)), first.dtype)
        places = [
            weights[k, :rows, :columns] for k, (rows, columns) in enumerate(self.design.layers)
        ]
        for place, layer in zip(places, layers, strict=True):
            place[:] = layer.weights
        sums, signs = np.zeros((2, *weights.shape[:2]), first.dtype)
        nearest, q = np.zeros(max(units), np.int64), (first.arithmetic, last.arithmetic)
        network = Network(units.copy(), weights, sums, signs, nearest, *q)
        nets, errors = np.empty((2, len(stream), last.units), first.dtype)
        rule_two(first.variant)(*self._arrays(stream), nets, errors, network, first.counts)
        for place, layer in zip(places, layers, strict=True):
            layer.weights = place
        return nets, errors
