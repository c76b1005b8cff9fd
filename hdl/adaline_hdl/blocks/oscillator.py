"""The mains oscillator: a regressor that makes its own x, in step with the hum in the target."""

import math
from typing import Any

from adaline.design import Design
from adaline.formats import Q
from adaline.spec import mains
from adaline_hdl.blocks.arithmetic import halved, plus_size
from adaline_hdl.netlist import (
    FLAG,
    Circuit,
    Pipeline,
    Unsigned,
    Wire,
    Words,
    inline,
    note,
    variable,
)

_QUARTER_BITS = mains.TABLE_BITS - 2
_ANGLE = Q(mains.ANGLE_BITS, 0)


def declare_correction(circuit: Circuit, design: Design) -> Words:
    """What the phase gains in a sample, beyond what is nominal. `follow` drives it."""
    return circuit.words("mains_correction", Q(mains.tuning_of(design).reach.bit_length() + 2, 0))


@inline
def _wrapped(value: Any, target: Q) -> Any:
    whole_turns = variable(Q(target.bits + 3, 0))
    whole_turns[:] = value
    return whole_turns[target.bits :].signed()


def waves(on_take: Pipeline, design: Design, correction: Words) -> Words:
    """The sine and cosine of each harmonic, for the next sample to be taken."""
    circuit, tuning, q = on_take.circuit, mains.tuning_of(design), design.fixed.input
    top, phase_format = tuning.phase_bits, Q(tuning.phase_bits, 0)
    angles = [(n + 0.5) * math.tau / 2**mains.TABLE_BITS for n in range(2**_QUARTER_BITS)]
    table = circuit.table("quarter_sine", q.to_words([math.sin(a) for a in angles]).tolist())
    phase = circuit.wire("mains_phase", phase_format)
    sizes = circuit.words("wave_size", q, design.inputs)
    negative = circuit.words("wave_negative", FLAG, design.inputs)

    @Pipeline(circuit).stage("mains_next_phase", phase_format, 1)
    def following(_: Any) -> Any:
        """[mains] The phase of the next sample to be taken. A turn is the whole of its range."""
        gain = variable(Q(top + 2, 0))
        gain[:] = tuning.nominal
        if circuit.ports.rst:
            return 0
        elif on_take.enable:
            return _wrapped(phase + gain + correction[0], phase_format)
        else:
            return phase

    @circuit.clocked("waves")
    def look_up() -> None:
        """[mains] Each harmonic's sine and cosine, from a table of a quarter of a turn."""
        phase.next = following[0]
        multiple = variable(phase_format, "harmonic_phase")
        place = variable(Unsigned(_QUARTER_BITS))
        multiple[:] = 0
        for harmonic in range(design.harmonics):
            multiple[:] = _wrapped(multiple + following[0], phase_format)
            place[:] = multiple[top - 2 : top - mains.TABLE_BITS]
            if multiple[top - 2]:
                place[:] = len(angles) - 1 - place
            sizes[2 * harmonic].next = table[place]
            place[:] = len(angles) - 1 - place
            sizes[2 * harmonic + 1].next = table[place]
            negative[2 * harmonic].next = multiple[top - 1]
            negative[2 * harmonic + 1].next = multiple[top - 1] != multiple[top - 2]

    @Pipeline(circuit).stage("wave", q, design.inputs)
    def signed(i: Any) -> Any:
        """[mains] The sines and cosines, with their signs."""
        if negative[i]:
            return 0 - sizes[i]
        else:
            return sizes[i]

    return signed


def follow(on_take: Pipeline, design: Design, x: Words, target: Words, correction: Words) -> None:
    """Retune the oscillator by as much as the hum turns against it. `x` and `target` hold the
    last sample, so all this runs a sample behind."""
    tuning = mains.tuning_of(design)
    bits = tuning.block_bits

    @on_take.stage("mains_count", Unsigned(bits), 1)
    def count(_: Any) -> Any:
        """[mains] The next sample's place in its block."""
        if count[0] == 2**bits - 1:
            return 0
        else:
            return count[0] + 1

    @on_take.stage("mains_blocks", Unsigned.below(mains.BLIND_BLOCKS + 1), 1)
    def blocks(_: Any) -> Any:
        """[mains] Counts the first blocks, which have no turn to go by."""
        if count[0] == mains.RETUNED_AT and blocks[0] != mains.BLIND_BLOCKS:
            return blocks[0] + 1
        else:
            return blocks[0]

    angle = _angle(on_take, _averages(on_take, design, x, target), count[0], bits)

    @on_take.stage("mains_last_angle", _ANGLE, 1)
    def last_angle(_: Any) -> Any:
        """[mains] The angle at the end of the block before."""
        if count[0] == mains.RETUNED_AT:
            return angle[0]
        else:
            return last_angle[0]

    @inline
    def retune() -> None:
        """[mains] Once a block, the hum's turn since the last one is added to the frequency."""
        turn = variable(_ANGLE)
        wanted = variable(correction.format + _ANGLE)
        if count[0] == mains.RETUNED_AT and blocks[0] == mains.BLIND_BLOCKS:
            turn[:] = _wrapped(angle[0] - last_angle[0], _ANGLE)
            wanted[:] = correction[0] + turn
            if wanted > tuning.reach:
                correction[0].next = tuning.reach
            elif wanted < -tuning.reach:
                correction[0].next = -tuning.reach
            else:
                correction[0].next = wanted

    @inline
    def stay() -> None:
        """[mains] This oscillator keeps to its nominal frequency."""
        correction[0].next = 0

    on_take.drive(correction, retune if tuning.reach else stay)


def _averages(on_take: Pipeline, design: Design, x: Words, target: Words) -> Words:
    bits, followed = mains.tuning_of(design).block_bits, mains.followed_sine(design)
    product_format = x.format * target.format
    total_format = product_format.sum_of(2**bits)

    @on_take.stage("mains_average", total_format, 2)
    def first(wave: Any) -> Any:
        """[mains] Fading sums of the target times the followed sine (0) and cosine (1)."""
        one_product = variable(product_format)
        one_product[:] = target[0] * x[followed + wave]
        return first[wave] - halved(first[wave], bits) + one_product

    @on_take.stage("mains_smoothed", total_format, 2)
    def second(wave: Any) -> Any:
        """[mains] The same again, which leaves little but the hum."""
        return second[wave] - halved(second[wave], bits) + halved(first[wave], bits)

    return second


def _angle(on_take: Pipeline, sums: Words, count: Wire, bits: int) -> Words:
    """Of the two sums, as they were when a block began. It is ready at `RETUNED_AT`."""
    circuit, size_format = on_take.circuit, Q(sums.format.bits - bits + 2, 0)

    @Pipeline(circuit).stage("mains_size", size_format, 2)
    def sizes(wave: Any) -> Any:
        """[mains] How far the hum lies along the sine (0), and across it (1)."""
        mean = variable(Q(sums.format.bits - bits, 0))
        mean[:] = sums[wave] >> bits
        return plus_size(0, mean)

    @on_take.stage("mains_behind", FLAG, 2)
    def negative(wave: Any) -> Any:
        """[mains] The signs of those two, which give the angle's quadrant."""
        if count == 1:
            return sums[wave] < 0
        else:
            return negative[wave]

    @on_take.stage("mains_whole", size_format, 1)
    def whole(_: Any) -> Any:
        """[mains] Within a quadrant, the angle is the share of this that lies across."""
        if count == 1:
            return sizes[0] + sizes[1] + 1
        else:
            return whole[0]

    @Pipeline(circuit).stage("mains_trial", size_format + size_format, 1)
    def trial(_: Any) -> Any:
        """[mains] Long division, at a bit a sample."""
        return remainder[0] + remainder[0] - whole[0]

    @on_take.stage("mains_remainder", size_format + size_format, 1)
    def remainder(_: Any) -> Any:
        """[mains] What the division has left."""
        if count == 1:
            return sizes[1]
        elif trial[0] < 0:
            return remainder[0] + remainder[0]
        else:
            return trial[0]

    @on_take.stage("mains_share", Unsigned(mains.SHARE_BITS), 1)
    def share(_: Any) -> Any:
        """[mains] The division's last bits."""
        shifted = variable(Unsigned(mains.SHARE_BITS), "share_so_far")
        shifted[mains.SHARE_BITS : 1] = share[0][mains.SHARE_BITS - 1 :]
        shifted[0] = trial[0] >= 0
        return shifted

    @Pipeline(circuit).stage("mains_angle", _ANGLE, 1)
    def angle(_: Any) -> Any:
        """[mains] The hum's angle to the oscillator. A turn is the whole of its range."""
        part = variable(_ANGLE)
        part[:] = share[0]
        if negative[0] != negative[1]:
            part[:] = 0 - part
        if negative[0]:
            note("Half a turn more.")
            return _wrapped(part + _ANGLE.min_word, _ANGLE)
        else:
            return part

    return angle
