"""What the guard hears, its state, and the measures that its decisions share."""

from typing import Any, NamedTuple

from adaline.design import Design
from adaline.formats import Q
from adaline.spec import guard, widths
from adaline_hdl.blocks.arithmetic import leaky_sum, plus_size, top_bit
from adaline_hdl.netlist import FLAG, Pipeline, Wire, Words, inline, variable

HOLD = guard.LONGEST_BRAKE + 1  # the brake's value when the foreground is held
OCTAVES = Q(10, 0)


class Evidence(NamedTuple):
    """What the guard hears of a sample."""

    target: Words
    net: Words
    error: Words
    bright_error: Words  # the same after emphasis, to set beside the background's
    background_error: Words
    candidate_error: Words
    power: Words  # Σx²
    bright_power: Words


class Sizes(NamedTuple):
    """Fading sums of the evidence."""

    target: Words
    net: Words
    error: Words
    bright_error: Words
    background: Words


class Block(NamedTuple):
    """The block that the sample belongs to, so far."""

    ends: Words
    error: Words  # the total of its sizes
    target: Words
    won: Words  # by the candidate


class State:
    """Registers that take their next values when a sample that learns is done."""

    def __init__(self, pipe: Pipeline, done: Any) -> None:
        self.pipe, self.on_done, self.settled = pipe, Pipeline(pipe.circuit, done), 0

    def declare(self, name: str, format: Any) -> Words:
        return self.pipe.circuit.words(name, format).at_stage(None)

    def keep(
        self, register: Words, latest: Words, unless: Words | None = None, when: Words | None = None
    ) -> None:
        """The register is cleared while `unless` is high, and left alone while `when` is low."""

        @inline
        def load() -> None:
            if unless and unless[0]:
                register[0].next = False if register.format is FLAG else 0
            elif not when or when[0]:
                register[0].next = latest[0]

        until = f", until {unless.name}" if unless else f", if {when.name}" if when else ""
        about = f"[guard] Keeps {latest.name} from each sample that learns{until}."
        self.on_done.drive(register, load, about)
        self.settled = max(self.settled, latest.stage or 0)


@inline
def _times(value: Wire, factor: int) -> Any:
    """By a power of two, or by one less."""
    widened = variable(value.format.sum_of(factor + 1), "multiplicand")
    widened[:] = value
    places = (factor - 1).bit_length()
    if factor == 1 << places:
        return widened << places
    else:
        return (widened << places) - widened


def below(pipe: Pipeline, name: str, a: tuple[int, Words], b: tuple[int, Words], why: str) -> Words:
    """Whether so many times one value is less than so many times another."""
    about = f"[guard] {why} That is {a[0]}*{a[1].name} < {b[0]}*{b[1].name}."
    wide = Q(max(each.format.bits + times.bit_length() for times, each in (a, b)), 0)

    @pipe.stage(name, FLAG, 1, a[1], b[1], about=about)
    def is_below(_: Any, first: Words, second: Words) -> Any:
        lesser = variable(wide)
        greater = variable(wide)
        lesser[:] = _times(first[0], a[0])
        greater[:] = _times(second[0], b[0])
        return lesser < greater

    return is_below


def size_of(state: State, design: Design, name: str, value: Words) -> Words:
    smoothing = guard.pace_of(design).smoothing
    before = state.declare(f"{name}_size_before", Q(value.format.bits + smoothing + 1, 0))
    about = f"[guard] A fading sum of |{value.name}|, over about {2**smoothing} samples."

    @state.pipe.stage(f"{name}_size", before.format, 1, value, about=about)
    def size(_: Any, value: Words) -> Any:
        return leaky_sum(before[0], value[0], smoothing)

    state.keep(before, size)
    return size


def power_of(pipe: Pipeline, design: Design, size: Words) -> Words:
    about = f"[guard] In octaves, the power of inputs that could give an echo of {size.name}."

    @pipe.stage(f"{size.name}_as_power", OCTAVES, 1, size, about=about)
    def power(_: Any, size: Words) -> Any:
        octave = variable(OCTAVES)
        rest = variable(OCTAVES, "between_formats")
        octave[:] = top_bit(size[0], 0, OCTAVES)
        rest[:] = widths.level_shift(design) - 2 * guard.pace_of(design).smoothing
        return (octave << 1) + rest

    return power


def total_of(state: State, design: Design, name: str, value: Words, block_ends: Words) -> Words:
    total_format = Q(value.format.bits + design.guard_block.bit_length(), 0)
    before = state.declare(f"{name}_total_before", total_format)
    about = f"[guard] The sum of |{value.name}| in this block."

    @state.pipe.stage(f"{name}_total", total_format, 1, value, about=about)
    def total(_: Any, value: Words) -> Any:
        return plus_size(before[0], value[0])

    state.keep(before, total, block_ends)
    return total
