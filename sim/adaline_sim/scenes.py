"""Stimulus for logic that wakes only in a long, orderly run: a guard, the mains, an equalizer."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from adaline.design import Design
from adaline.spec import mains
from adaline.stream import FREEZE, Stream
from adaline_sim import equalizer_scene
from adaline_sim.bursts import Burst


class _Act(NamedTuple):
    """A stretch of a call. Levels are shares of the echo's."""

    blocks: int
    noise: float = 2**-7
    change: float = 0.0  # of the path, as the act begins
    drift: float = 0.0  # the same, over each block
    clips: bool = False
    far: float = 1.0
    tone: bool = False  # at half the sample rate, whose echo is steady over any block


_CALL = (
    _Act(4, noise=1, far=2**-6),
    _Act(12, noise=2**-10, tone=True),
    _Act(8, noise=2**-10, change=1, tone=True),
    _Act(8, noise=2**-10, change=1, tone=True),
    _Act(8, noise=1, tone=True),
    _Act(40, noise=0),
    _Act(8),
    _Act(12, noise=1),  # a second talker
    _Act(8),
    _Act(16, change=1),
    _Act(24),
    _Act(16, change=2**-4),
    _Act(16, drift=2**-5),
    _Act(4, far=0),
    _Act(16, noise=2**-3, change=2**-1),
    _Act(16),
    _Act(128, clips=True),
    _Act(8, noise=1),
    _Act(8),
)
_SHORTEST_ACT_BLOCK = 8  # samples; a guard with shorter blocks still needs time to learn
# Each lasts so many blocks, with the hum so far from nominal, in shares of the oscillator's reach.
_HUMS = ((8, 0.4), (6, 1.5), (8, -1.5))
_MOST_SAMPLES = 1 << 17


def length(design: Design) -> int:
    """Samples in the design's scene; 0 if it needs none."""
    if design.hum:
        samples = sum(blocks for blocks, _ in _HUMS) << mains.tuning_of(design).block_bits
    elif design.constellation:
        samples = equalizer_scene.length(design)
    else:
        samples = sum(act.blocks for act in _CALL) * _act_block(design) * design.guarded
    return min(samples, _MOST_SAMPLES)


def bursts(design: Design, seed: int) -> Iterator[Burst]:
    """From a reset, and for as long as is asked."""
    return (equalizer_scene.bursts if design.constellation else _cancelling)(design, seed)


def _cancelling(design: Design, seed: int) -> Iterator[Burst]:
    random, q, fresh = np.random.default_rng(seed), design.fixed, True
    while True:
        for inputs, targets in (_hum if design.hum else _call)(design, random):
            control = FREEZE * (random.random(len(targets)) < 0.02).astype(np.uint8)
            stream = Stream(q.input.to_words(inputs), q.output.to_words(targets[:, None]), control)
            yield Burst(stream, idles=0.02, stalls=0.02, reset=fresh, probe=True)
            fresh = False


def _act_block(design: Design) -> int:
    return max(design.guard_block, _SHORTEST_ACT_BLOCK)


def _call(design: Design, random: np.random.Generator) -> Iterator[tuple[Any, Any]]:
    q, block, taps = design.fixed, _act_block(design), min(design.taps, 4)
    level = q.input.full_scale / 2
    gain = min(q.output.full_scale / 2 / level, q.weight.full_scale / 2)

    def some_path() -> Any:
        weights = random.normal(size=(taps, design.inputs))
        return gain * weights / np.linalg.norm(weights)

    path, line = some_path(), np.zeros((taps - 1, design.inputs))
    for act in _CALL:
        count = act.blocks * block
        x = random.uniform(-level, level, (count, design.inputs)) * act.far
        if act.tone:
            x[::2], x[1::2] = level, -level
        else:
            x *= random.choice([1, 1, 0.4], act.blocks).repeat(block)[:, None]
        x = q.input.to_reals(q.input.to_words(x))
        played = np.vstack((line, x.clip(-level / 2, level / 2) if act.clips else x))
        line, path = played[count:], (path + act.change * some_path()) / np.hypot(1, act.change)
        paths = path + np.multiply.outer(np.arange(count) * act.drift / block, some_path())
        path = paths[-1]
        echo = sum((played[taps - 1 - t :][:count] * paths[:, t]).sum(axis=1) for t in range(taps))
        yield x, echo + random.uniform(-1, 1, count) * level * gain * act.noise


def _hum(design: Design, random: np.random.Generator) -> Iterator[tuple[Any, Any]]:
    tuning, phase = mains.tuning_of(design), 0.0
    level = min(design.fixed.output.full_scale, design.fixed.weight.full_scale) / 2
    for blocks, offset in _HUMS:
        count = min(blocks << tuning.block_bits, _MOST_SAMPLES)
        turns = (tuning.nominal + offset * tuning.reach) / 2**tuning.phase_bits
        phases = phase + np.arange(count + 1) * turns * max(design.followed_harmonic, 1)
        phase, hum = phases[-1] % 1, np.sin(2 * np.pi * phases[:-1])
        yield np.zeros((count, 0)), level * (hum + random.uniform(-0.2, 0.2, count))
