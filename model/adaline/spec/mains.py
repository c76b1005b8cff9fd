"""The mains oscillator's constants and limits, for a design that makes its own reference."""

import math
from typing import NamedTuple

from adaline.errors import InputError
from adaline.formats import whole_number
from adaline.spec.core import CoreSpec

TABLE_BITS = 10  # of the phase, that pick a sine
SHARE_BITS = 10  # of an angle, below its two for the quadrant
ANGLE_BITS = SHARE_BITS + 2
RETUNED_AT = SHARE_BITS + 2  # the sample of a block by which the core has worked out its angle
BLIND_BLOCKS = 2  # the first has no angle, and the second none to compare its own with

MAX_HARMONICS, USUAL_HARMONICS = 64, 5
MOST_FOLLOWED = 8  # a higher harmonic may turn too far in a block

_BLOCK_SECONDS = 0.1
_GAIN_SHIFT = 2  # each block takes a quarter off the error in frequency
_REACH = 1 / 50
_CLEAR = 0.48  # of the sample rate; nearer to half of it, a line meets its own mirror image
_SETTLING_SECONDS = 0.5
_MOST_SAMPLES_A_CYCLE = 1 << 25


class Tuning(NamedTuple):
    block_bits: int  # the frequency is corrected every 2**block_bits samples
    phase_bits: int  # so many that a correction needs no shift
    nominal: int  # what the phase gains in a sample
    reach: int  # how far that may be corrected


def tuning_of(design: CoreSpec) -> Tuning:
    block_bits = max(round(math.log2(design.sample_rate * _BLOCK_SECONDS)), RETUNED_AT.bit_length())
    followed_bits = max(design.followed_harmonic - 1, 0).bit_length()
    phase_bits = ANGLE_BITS + _GAIN_SHIFT + block_bits + followed_bits
    gain = design.hum / design.sample_rate * 2**phase_bits
    reach = round(gain * _REACH) if design.followed_harmonic else 0
    return Tuning(block_bits, phase_bits, round(gain) % (1 << phase_bits), reach)


def followed_sine(design: CoreSpec) -> int:
    """Its place among the inputs. The cosine is the next."""
    return 2 * max(design.followed_harmonic - 1, 0)


def resolution(design: CoreSpec) -> float:
    """In Hz: what one more word of phase in each sample adds to the frequency."""
    return design.sample_rate / 2 ** tuning_of(design).phase_bits


def frequency(design: CoreSpec, correction: int) -> float:
    """In Hz, of an oscillator whose phase gains so much more than is nominal."""
    return design.hum + correction * resolution(design)


def harmonics_below_half(hum: float, sample_rate: float) -> int:
    """How many harmonics the sample rate can carry. The first counts even as an alias."""
    return max(math.floor(_CLEAR * sample_rate / hum), 1)


def most_harmonics(hum: float, sample_rate: float) -> int:
    """How many a core can have: those before the first whose alias looks like an offset."""
    harmonics = range(1, MAX_HARMONICS + 1)
    slow = (n for n in harmonics if abs(math.remainder(n * hum, sample_rate)) < hum * 2 * _REACH)
    return next(slow, MAX_HARMONICS + 1) - 1


def settling_step(sample_rate: float) -> float:
    """The LMS step at which hum fades by 1/e in about half a second."""
    return 2.0 ** round(math.log2(2 / (_SETTLING_SECONDS * sample_rate)))


def wave_names(hum: float, harmonics: int) -> tuple[str, ...]:
    lines = (hum * (n + 1) for n in range(harmonics))
    return tuple(f"{wave} {line:g} Hz" for line in lines for wave in ("sine", "cosine"))


def check(design: CoreSpec, reshapes: bool) -> None:
    """`reshapes` says whether the design delays, centres or scales its inputs."""
    if not 0 <= design.hum < math.inf:
        raise InputError(f"the hum can't be at {design.hum} Hz: give the mains', 50 or 60")
    most = min(design.harmonics or MOST_FOLLOWED, MOST_FOLLOWED)
    whole_number("the harmonic to follow", design.followed_harmonic, 0, most)
    if not design.hum:
        return
    rate = design.sample_rate
    if not rate:
        raise InputError("--hum needs the signal's rate: give --sample-rate, such as 1k")
    if not 1 / 2 < rate / design.hum < _MOST_SAMPLES_A_CYCLE:
        raise InputError(f"{rate:g} samples a second can't carry {design.hum:g} Hz: check both")
    if not (limit := most_harmonics(design.hum, rate)):
        raise InputError(
            f"at {rate:g} samples a second, hum at {design.hum:g} Hz looks like an offset: "
            "sample at another rate"
        )
    if design.taps != 1 or design.inputs % 2 or reshapes:
        raise InputError("--hum makes its own inputs: leave out --taps and any delay")
    whole_number(f"harmonics, at {rate:g} samples a second,", design.harmonics, 1, limit)
    if design.learns_from_signs:
        raise InputError(f"{design.rule} learns classes: use --rule lms for hum")
    if design.frozen:
        raise InputError("hum's phase wanders, so its core must keep learning: leave --frozen out")
    if design.precision is not None and design.precision.input.bipolar:
        raise InputError("--hum's sines need more than one bit: give --input-format Q1.15")
