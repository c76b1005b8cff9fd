"""Samples into beats, for a core that takes several a clock."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline_sim.bench.contract import EMPTY, TLAST
from adaline_sim.words import Bytes

_ODD_ENDINGS = 0.3  # the share of packets that end in each of the less usual ways


class Transfers(NamedTuple):
    """The columns of vector lines, with the most significant byte first."""

    control: Bytes
    offered: Bytes
    due: Bytes


def places_of(control: Bytes, places: int, first: int = 0) -> NDArray[np.intp]:
    """Each sample's place in its beat, and then the place of the sample that would come next."""
    numbers = np.arange(len(control) + 1)
    starts = np.where(np.r_[False, control >= TLAST], numbers, -first)
    return (numbers - np.maximum.accumulate(starts)) % places


class BeatPacker:
    """Keeps samples back until their beat is whole. What a core must ignore is made random."""

    def __init__(self, places: int, seed: int) -> None:
        self._places = places
        self._random = np.random.default_rng([seed, places])
        self._waiting: Transfers | None = None

    def discard(self) -> None:
        self._waiting = None

    def pack(self, samples: Transfers) -> tuple[Transfers, int]:
        """The beats that these samples complete, and how many samples they hold."""
        if self._waiting:
            samples = Transfers(*map(np.vstack, zip(self._waiting, samples, strict=True)))
        places = places_of(samples.control[:, 0], self._places)
        count = len(places) - 1 - int(places[-1])
        self._waiting = Transfers(*(column[count:] for column in samples))
        starts = places[:count] == 0
        at = np.cumsum(starts) - 1, places[:count]

        def dealt(column: Bytes, blank: int = 0) -> Bytes:
            beats = np.full((starts.sum(), self._places, column.shape[1]), blank, np.uint8)
            beats[at] = column[:count]
            return beats

        control, offered, due = dealt(samples.control, EMPTY), *map(dealt, samples[1:])
        beats = self._with_endings(Transfers(control, offered, due))
        return Transfers(*(_side_by_side(column) for column in beats)), count

    def _with_endings(self, beats: Transfers) -> Transfers:
        """Packets end in every way that the ports allow. The results gain their TKEEP."""
        last = np.flatnonzero((beats.control >= TLAST).any(axis=(1, 2)))
        # One row of draws a packet, so that a run is the same however it is cut into pieces.
        draws = self._random.random((len(last), self._places, beats.offered.shape[2] + 3))
        odd, full = draws[:, 0, 0] < _ODD_ENDINGS, beats.control[last, -1, 0] & EMPTY == 0

        # A full beat may leave its TLAST to an empty one, and a short beat may do without.
        late = odd & full
        control, offered, due = (
            np.insert(column, last[late] + 1, blank, axis=0)
            for column, blank in zip(beats, (EMPTY, 0, 0), strict=True)
        )
        last += np.cumsum(late)
        empty = control[:, :, 0] & EMPTY != 0
        junk = (draws[:, :, 2:] * 256).astype(np.uint8)
        unused = empty[last, :, None]
        offered[last] = np.where(unused, junk[:, :, 1:], offered[last])
        # TKEEP may even rise again after the first empty place.
        stray = (draws[:, :, 1:2] < _ODD_ENDINGS) & (unused.cumsum(axis=1) > 1)
        control[last] = np.where(unused, junk[:, :, :1] % EMPTY + EMPTY * ~stray, control[last])
        control %= TLAST
        control[last[full | ~odd], 0] |= TLAST

        kept = np.packbits(~empty.repeat(due.shape[2], axis=1), axis=1, bitorder="little")
        return Transfers(control, offered, np.hstack([kept[:, ::-1], _side_by_side(due)])[:, None])


def _side_by_side(beats: Bytes) -> Bytes:
    """With the oldest place in the lowest bytes."""
    return beats[:, ::-1].reshape(len(beats), beats.shape[1] * beats.shape[2])
