"""Rounding, saturation and multiplication of single words, as logic inside a process."""

from typing import Any

from adaline.formats import SIGN, Q
from adaline_hdl.netlist import Wire, any_of, inline, note, variable

LARGE = 1 << 30  # MyHDL writes such constants as unsigned


def rounded_format(source: Q, fraction: int) -> Q:
    """The format that holds any value of `source` once it is rounded to `fraction` bits."""
    carry = fraction < source.fraction
    return Q(max(source.integer, 1 - fraction) + carry, fraction)


def rounding_offset(source: Q, fraction: int, rounding: str) -> int:
    """What to add to a word before its low bits are dropped: half of the last place kept."""
    dropped = min(source.fraction - fraction, source.bits)
    return 1 << (dropped - 1) if dropped > 0 and rounding != "truncate" else 0


@inline
def rounded(value: Wire, fraction: int, rounding: str) -> Any:
    """Drop bits below `fraction`, or append zeros up to it."""
    dropped = min(value.format.fraction - fraction, value.format.bits)
    offset = rounding_offset(value.format, fraction, rounding)
    if dropped < 0:
        widened = variable(rounded_format(value.format, fraction))
        widened[:] = value
        return widened << -dropped
    elif offset == 0:
        return value >> min(dropped, value.format.bits - 1)
    else:
        note(f"Round: add half of the last place that is kept, {offset}, and drop {dropped} bits.")
        plus_half = variable(Q(value.format.bits + 1, 0))
        if offset < LARGE:
            plus_half[:] = value + offset
        else:
            plus_half[:] = offset
            plus_half[:] = plus_half + value
        return without_low_bits(plus_half, dropped, rounding)


@inline
def without_low_bits(plus_half: Wire, dropped: int, rounding: str) -> Any:
    """Finish rounding a variable that already holds its offset."""
    if rounding == "half-even" and plus_half[dropped:] == 0:
        note("Nothing is left below a tie, and of its two neighbours the even one ends in 0.")
        plus_half[dropped] = False
    return plus_half >> dropped


@inline
def plus_rounded(base: Wire, value: Wire, rounding: str) -> Any:
    """base + value, with the value rounded to the base's last place, in a single adder."""
    fraction = base.format.fraction
    dropped = value.format.fraction - fraction
    offset = rounding_offset(value.format, fraction, rounding)
    if value.format.fraction == fraction:
        return base + value
    elif 0 < offset < LARGE and dropped < value.format.bits:
        note(f"One adder adds and rounds: half of the last place, {offset}, fills the bits below.")
        last_bit_kept = variable(SIGN)
        if rounding == "half-even":
            note("That is 1 short, and the last bit kept makes it up: only an odd tie rises.")
            last_bit_kept[0] = value[dropped]
        unrounded = variable(base.format + value.format + base.format)
        unrounded[:] = (
            (base << dropped) + (offset - (rounding == "half-even")) + value + last_bit_kept
        )
        return unrounded >> dropped
    else:
        rounded_part = variable(rounded_format(value.format, fraction))
        rounded_part[:] = rounded(value, fraction, rounding)
        return base + rounded_part


def fits(value: Wire, target: Q) -> Any:
    """Whether the bits above the target's are all copies of its sign. This takes no comparator."""
    top = value >> (target.bits - 1)
    return value.format.bits <= target.bits or any_of(top == 0, top == -1)


@inline
def fitted(value: Wire, target: Q, overflow: str) -> Any:
    """Saturate or wrap into the target's range."""
    if value.format.bits <= target.bits:
        return value
    elif overflow == "wrap":
        note(f"Wrap to {target}: keep the low {target.bits} bits.")
        return value[target.bits :].signed()
    else:
        note(saturation_note(target))
        if fits(value, target):
            return value
        elif value < 0:
            return target.min_word
        else:
            return target.max_word


def saturation_note(target: Q) -> str:
    return (
        f"Saturate to {target}, whose words run from {target.min_word} to {target.max_word}. "
        f"A value fits if its bits from {target.bits - 1} up are all 0 or all 1."
    )


class ScaledSign(Q):
    """A format whose words are only ever −1, 0 or +1, whatever they are worth."""


def is_sign(format: Q) -> bool:
    """Whether words of this format are only ever −1, 0 or +1. A user's Q2.0 can be −2."""
    return format is SIGN or format.bipolar or isinstance(format, ScaledSign)


@inline
def product(a: Wire, b: Wire) -> Any:
    """a·b. A factor that is only a sign costs no multiplier."""
    if is_sign(a.format) or is_sign(b.format):
        note("One factor is -1, 0 or +1, so this takes no multiplier.")
        sign = b if is_sign(b.format) else a
        operand = variable(a.format * b.format)
        operand[:] = a if sign is b else b
        if sign < 0:
            return 0 - operand
        elif sign[0]:
            return operand
        else:
            return 0
    else:
        return a * b


@inline
def times_one(a: Wire, one: Q) -> Any:
    """a·1 in the format of a product: the bias's input, which may be past its format's range."""
    note(f"The bias's input is 1, which is 2^{one.fraction} as a word.")
    return rounded(a, a.format.fraction + one.fraction, "truncate")


@inline
def signum(value: Wire) -> Any:
    if value < 0:
        return -1
    elif value != 0:
        return 1
    else:
        return 0


@inline
def _split(value: Wire, flipped: Wire, one: Wire) -> None:
    """Set two variables whose sum is |value|."""
    note("A negative value's size is its bits flipped, plus 1, which the next adder carries in.")
    sign = variable(value.format, "copies_of_the_sign")
    sign[:] = value >> (value.format.bits - 1)
    flipped[:] = value ^ sign
    one[:] = 0
    one[0] = value[value.format.bits - 1]


@inline
def plus_size(total: Any, value: Wire) -> Any:
    """total + |value|"""
    flipped = variable(value.format)
    carry = variable(SIGN)
    _split(value, flipped, carry)
    return total + flipped + carry


def halved(value: Wire, times: int) -> Wire:
    """Rounded down."""
    return value >> min(times, value.format.bits - 1)


@inline
def leaky_sum(total: Wire, value: Wire, shift: int) -> Any:
    """total + |value| − total/2**shift, which settles at 2**shift times the mean size."""
    flipped = variable(value.format)
    carry = variable(SIGN)
    mean = variable(Q(total.format.bits - shift, 0))
    gain = variable(mean.format + mean.format)
    _split(value, flipped, carry)
    mean[:] = total >> shift
    gain[:] = lone_difference(flipped, mean)
    return total + gain + carry


@inline
def lone_difference(a: Wire, b: Wire) -> Any:
    """a − b, for a further sum to use."""
    note("Doubled and then halved, so that Yosys keeps it in a carry chain of its own.")
    doubled = variable(Q(max(a.format.bits, b.format.bits) + 2, 0), "twice_difference")
    doubled[:] = (a << 1) - (b << 1)
    return doubled >> 1


@inline
def top_bit(value: Wire, least: int, index_format: Q) -> Any:
    """Where the highest 1 is, in a value that isn't negative; `least` if that is higher."""
    place = variable(index_format, "highest_one")
    place[:] = least
    for i in range(least + 1, value.format.bits - 1):
        if value[i]:
            place[:] = i
    return place
