"""The two-path rule's guard: how hard to brake the foreground, and when it adopts a copy."""

from typing import Any, NamedTuple

from adaline.design import Design
from adaline.formats import Q
from adaline.spec import guard, widths
from adaline_hdl.blocks.arithmetic import halved, leaky_sum, plus_size, top_bit
from adaline_hdl.netlist import FLAG, Pipeline, Unsigned, Wire, Words, inline, note, variable

HOLD = guard.LONGEST_BRAKE + 1  # the brake's value when the foreground is held
_BRAKE, OCTAVES = Unsigned.below(HOLD + 1), Q(10, 0)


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


class Ruling(NamedTuple):
    norm: Words  # octaves, in squared input words, that the foreground's step is divided by
    bright_norm: Words  # the same for the background
    brake: Words
    block_ends: Words
    adopts: Words
    settled: int  # the stage by which the guard's next state is ready


class _State:
    """Registers that take their next values when a sample that learns is done."""

    def __init__(self, pipe: Pipeline, done: Any) -> None:
        self.pipe, self.on_done, self.settled = pipe, Pipeline(pipe.circuit, done), 0

    def declare(self, name: str, format: Any) -> Words:
        return self.pipe.circuit.words(name, format).at_stage(None)

    def keep(self, register: Words, latest: Words, unless: Words | None = None) -> None:
        """With `unless`, the register is cleared while that is high."""

        @inline
        def load() -> None:
            if unless and unless[0]:
                register[0].next = False if register.format is FLAG else 0
            else:
                register[0].next = latest[0]

        until = f", until {unless.name}" if unless else ""
        about = f"[guard] Keeps {latest.name} from each sample that learns{until}."
        self.on_done.drive(register, load, about)
        self.settled = max(self.settled, latest.stage or 0)


def rule_on(pipe: Pipeline, design: Design, evidence: Evidence, done: Any) -> Ruling:
    """`done` is high for one clock, once all the stages have their values for such a sample."""
    state = _State(pipe, done)
    wins = state.declare("wins", Unsigned.below(guard.WINS_TO_ADOPT + 1))
    overshoots = state.declare("overshoots", Q(guard.MOST_OVERSHOOTS.bit_length() + 2, 0))
    heard = _size(state, design, "target", evidence.target)
    norm, bright_norm = _norms(state, design, evidence, heard)
    asked, brake = _brakes(state, design, evidence, (heard, norm), wins, overshoots)
    block_ends, adopts = _judge_blocks(state, design, evidence, asked, wins, overshoots)
    return Ruling(norm, bright_norm, brake, block_ends, adopts, state.settled)


@inline
def _times(value: Wire, factor: int) -> Any:
    """By a power of two, or by one less."""
    widened = variable(value.format.sum_of(32), "multiplicand")
    widened[:] = value
    places = (factor - 1).bit_length()
    if factor == 1 << places:
        return widened << places
    else:
        return (widened << places) - widened


def _below(
    pipe: Pipeline, name: str, a: tuple[int, Words], b: tuple[int, Words], why: str
) -> Words:
    """Whether so many times one value is less than so many times another."""
    about = f"[guard] {why} That is {a[0]}*{a[1].name} < {b[0]}*{b[1].name}."
    wide = Q(max(a[1].format.bits, b[1].format.bits) + 5, 0)

    @pipe.stage(name, FLAG, 1, a[1], b[1], about=about)
    def below(_: Any, first: Words, second: Words) -> Any:
        lesser = variable(wide)
        greater = variable(wide)
        lesser[:] = _times(first[0], a[0])
        greater[:] = _times(second[0], b[0])
        return lesser < greater

    return below


def _size(state: _State, design: Design, name: str, value: Words) -> Words:
    smoothing = guard.pace_of(design).smoothing
    before = state.declare(f"{name}_size_before", Q(value.format.bits + smoothing + 1, 0))
    about = f"[guard] A fading sum of |{value.name}|, over about {2**smoothing} samples."

    @state.pipe.stage(f"{name}_size", before.format, 1, value, about=about)
    def size(_: Any, value: Words) -> Any:
        return leaky_sum(before[0], value[0], smoothing)

    state.keep(before, size)
    return size


def _power_of(pipe: Pipeline, design: Design, size: Words) -> Words:
    about = f"[guard] In octaves, the power of inputs that could give an echo of {size.name}."

    @pipe.stage(f"{size.name}_as_power", OCTAVES, 1, size, about=about)
    def power(_: Any, size: Words) -> Any:
        octave = variable(OCTAVES)
        rest = variable(OCTAVES, "between_formats")
        octave[:] = top_bit(size[0], 0, OCTAVES)
        rest[:] = widths.level_shift(design) - 2 * guard.pace_of(design).smoothing
        return (octave << 1) + rest

    return power


def _nearest_octave(pipe: Pipeline, design: Design, name: str, power: Words) -> Words:
    @pipe.stage(name, OCTAVES, 1, power)
    def nearest(_: Any, power: Words) -> Any:
        """[norm] Three times a power has its top bit one place above the nearest power of two."""
        tripled = variable(power.format.sum_of(4))
        octave = variable(OCTAVES)
        tripled[:] = (power[0] << 1) + power[0]
        octave[:] = top_bit(tripled, widths.normaliser_range(design)[0] + 1, OCTAVES)
        return octave - 1

    return nearest


def _greater(
    pipe: Pipeline, name: str, a: tuple[Words, int], b: tuple[Words, int], why: str
) -> Words:
    """Of two counts of octaves, each less a constant."""

    @pipe.stage(name, OCTAVES, 1, a[0], b[0], about=f"[norm] {why}")
    def greater(_: Any, first: Words, second: Words) -> Any:
        one = variable(OCTAVES)
        other = variable(OCTAVES)
        one[:] = (first[0] >> first.format.fraction) - a[1]
        other[:] = second[0] - b[1]
        if one > other:
            return one
        else:
            return other

    return greater


def _norms(state: _State, design: Design, evidence: Evidence, heard: Words) -> tuple[Words, Words]:
    pipe, peak_format = state.pipe, Q(OCTAVES.integer, guard.pace_of(design).peak_fraction)
    plain = _nearest_octave(pipe, design, "power_octave", evidence.power)
    bright = _nearest_octave(pipe, design, "bright_octave", evidence.bright_power)
    before = state.declare("input_peak_before", peak_format)

    @pipe.stage("input_peak", peak_format, 1, bright)
    def peak(_: Any, bright: Words) -> Any:
        """[norm] The peak of the background's power, in octaves. It outlasts a pause."""
        faded = variable(peak_format)
        whole = variable(OCTAVES, "whole_octaves")
        faded[:] = before[0] - 1
        whole[:] = faded >> peak_format.fraction
        if bright[0] > whole:
            faded[:] = bright[0]
            return faded << peak_format.fraction
        else:
            return faded

    state.keep(before, peak)

    @pipe.stage("loudness", heard.format + heard.format, 1, heard, evidence.error)
    def loudness(_: Any, heard: Words, error: Words) -> Any:
        """[norm] Has the top bit of the target's size, or of twice a sudden error's."""
        steady = variable(heard.format + heard.format)
        sudden = variable(steady.format)
        steady[:] = heard[0]
        sudden[:] = plus_size(0, error[0])
        sudden[:] = sudden << guard.pace_of(design).smoothing + 1
        return steady | sudden

    target = _power_of(pipe, design, loudness), guard.BELOW_TARGET
    why = "With inputs weaker than this, the error is mostly noise, and must teach less."
    least = _greater(pipe, "least_norm", (peak, guard.BELOW_PEAK), target, why)
    return (
        _greater(pipe, "norm", (plain, 0), (least, 0), "The foreground's, in octaves."),
        _greater(pipe, "bright_norm", (bright, 0), (least, 0), "The background's."),
    )


def _brakes(
    state: _State,
    design: Design,
    evidence: Evidence,
    levels: tuple[Words, Words],
    wins: Words,
    overshoots: Words,
) -> tuple[Words, Words]:
    """The brake that the error's size asks for, and the one that is applied."""
    pipe, pace, (heard, norm) = state.pipe, guard.pace_of(design), levels
    own = _size(state, design, "error", evidence.error)
    bright = _size(state, design, "bright_error", evidence.bright_error)
    background = _size(state, design, "background", evidence.background_error)
    rivals = (pace.lead[0], background), (pace.lead[1], bright)
    outdone = _below(pipe, "outdone", *rivals, "The background does far better.")
    deep = _below(pipe, "deep", (16, own), (1, heard), "The error is too small for a talker.")
    output = _size(state, design, "net", evidence.net)
    alone = _below(pipe, "alone", (2, heard), (3, output), "The target holds little but echo.")
    caution = state.declare("caution", Q(pace.most.bit_length() + 1 - pace.fraction, pace.fraction))

    @pipe.stage("excess", OCTAVES, 1, _power_of(pipe, design, own), norm)
    def excess(_: Any, error: Words, norm: Words) -> Any:
        """[guard] Octaves by which the error's power is more than the echo that should be left."""
        whole = variable(OCTAVES, "whole_octaves")
        whole[:] = caution[0] >> pace.fraction
        return error[0] + whole - norm[0]

    @pipe.stage("brake_asked", _BRAKE, 1, excess)
    def asked(_: Any, excess: Words) -> Any:
        """[guard] A halving of the step for each of those octaves, up to the one that holds it."""
        if excess[0] < 0:
            return 0
        elif excess[0] > guard.LONGEST_BRAKE:
            return HOLD
        else:
            return excess[0]

    @pipe.stage("brake", _BRAKE, 1, asked, alone)
    def brake(_: Any, asked: Words, alone: Words) -> Any:
        """[guard] No brake while a loudspeaker clips, as only the full step can follow that."""
        if overshoots[0] >= guard.CLIPPING and alone[0]:
            return 0
        else:
            return asked[0]

    change_format = Q(max(pace.released.bit_length(), pace.learned.bit_length()) + 2, 0)

    @pipe.stage("caution_change", change_format, 1, excess, asked, outdone, deep)
    def change(_: Any, excess: Words, asked: Words, outdone: Words, deep: Words) -> Any:
        """[guard] The caution rises with what is learned, and falls when the background shows
        that the error is echo."""
        total = variable(change_format)
        part = variable(change_format)
        if asked[0] != HOLD:
            part[:] = pace.learned
            total[:] = part >> asked[0]
        if excess[0] < -guard.SLACK:
            part[:] = pace.tightened
            total[:] = total + part
        if asked[0] != 0 and outdone[0] and deep[0]:
            part[:] = pace.released
            total[:] = total - part
        if asked[0] != 0 and wins[0] >= guard.WINS_TO_EASE:
            part[:] = pace.eased
            total[:] = total - part
        return total

    @pipe.stage("next_caution", caution.format, 1, change)
    def next_caution(_: Any, change: Words) -> Any:
        """[guard] In octaves: how far below the inputs the echo that is left should be."""
        wanted = variable(Q(caution.format.bits + 2, 0))
        wanted[:] = caution[0] + change[0]
        if wanted < 0:
            return 0
        elif wanted[caution.format.bits - 1]:
            return pace.most
        else:
            return wanted

    state.keep(caution, next_caution)
    return asked, brake


def _total(state: _State, design: Design, name: str, value: Words, block_ends: Words) -> Words:
    total_format = Q(value.format.bits + design.guard_block.bit_length(), 0)
    before = state.declare(f"{name}_total_before", total_format)
    about = f"[guard] The sum of |{value.name}| in this block."

    @state.pipe.stage(f"{name}_total", total_format, 1, value, about=about)
    def total(_: Any, value: Words) -> Any:
        return plus_size(before[0], value[0])

    state.keep(before, total, block_ends)
    return total


def _judge_blocks(
    state: _State, design: Design, evidence: Evidence, asked: Words, wins: Words, overshoots: Words
) -> tuple[Words, Words]:
    """Whether a block ends with this sample, and whether the foreground adopts the candidate."""
    pipe = state.pipe
    count = state.declare("block_count", Unsigned.below(design.guard_block))
    held_before = state.declare("held_before", FLAG)

    @pipe.stage("block_ends", FLAG, 1)
    def ends(_: Any) -> Any:
        """[guard] High for a block's last sample."""
        return count[0] == design.guard_block - 1

    @pipe.stage("next_block_count", Unsigned.below(design.guard_block + 1), 1)
    def next_count(_: Any) -> Any:
        """[guard] Samples in this block so far."""
        return count[0] + 1

    @pipe.stage("held_in_block", FLAG, 1, asked)
    def held(_: Any, asked: Words) -> Any:
        """[guard] Whether any sample of this block asked for the foreground to be held."""
        return held_before[0] or asked[0] == HOLD

    own = _total(state, design, "error", evidence.error, ends)
    candidate = _total(state, design, "candidate", evidence.candidate_error, ends)
    won = _below(pipe, "won", (8, candidate), (7, own), "The candidate beats the foreground.")

    @pipe.stage("next_wins", wins.format, 1, ends, won)
    def next_wins(_: Any, ends: Words, won: Words) -> Any:
        """[guard] Blocks in a row that the candidate has won."""
        if ends[0] and not won[0]:
            return 0
        elif ends[0] and wins[0] != guard.WINS_TO_ADOPT:
            return wins[0] + 1
        else:
            return wins[0]

    @pipe.stage("adopts", FLAG, 1, ends, won, next_wins, held)
    def adopts(_: Any, ends: Words, won: Words, wins: Words, held: Words) -> Any:
        """[guard] One win will do, unless a talker may have helped the candidate to it."""
        return ends[0] and won[0] and (wins[0] == guard.WINS_TO_ADOPT or not held[0])

    state.keep(count, next_count, ends)
    state.keep(held_before, held, ends)
    state.keep(wins, next_wins)
    _count_overshoots(state, design, evidence, overshoots, (ends, own, won))
    return ends, adopts


def _count_overshoots(
    state: _State, design: Design, evidence: Evidence, count: Words, block: tuple[Words, ...]
) -> None:
    """A loudspeaker that clips leaves the loudest echo weaker than any linear filter expects."""
    pipe, (ends, own, won) = state.pipe, block
    output = _total(state, design, "net", evidence.net, ends)
    heard = _total(state, design, "target", evidence.target, ends)
    peak = state.declare("loudest_block", heard.format)

    @pipe.stage("next_loudest_block", peak.format, 1, ends, heard)
    def next_peak(_: Any, ends: Words, heard: Words) -> Any:
        """[guard] The fading peak of the blocks' targets."""
        faded = variable(peak.format)
        faded[:] = peak[0] - halved(peak[0], guard.LOUDEST_DECAY_SHIFT)
        if not ends[0]:
            return peak[0]
        elif heard[0] > faded:
            return heard[0]
        else:
            return faded

    @pipe.stage("surplus", heard.format, 1, output, heard)
    def surplus(_: Any, output: Words, heard: Words) -> Any:
        """[guard] By how much the nets were louder than the targets."""
        return output[0] - heard[0]

    loud = _below(pipe, "loud", (3, next_peak), (4, heard), "This block is among the loudest.")
    over = _below(pipe, "overshot", (3, own), (8, surplus), "Much of its error is that surplus.")

    @pipe.stage("next_overshoots", count.format, 1, ends, won, loud, over)
    def next_count(_: Any, ends: Words, won: Words, loud: Words, over: Words) -> Any:
        """[guard] Counts the loud blocks that overshoot, if no other filter does better."""
        wanted = variable(count.format)
        wanted[:] = count[0]
        if ends[0] and loud[0] and over[0] and not won[0]:
            wanted[:] = wanted + guard.OVERSHOOT
        elif ends[0] and wanted != 0:
            note("Any other block makes it fade.")
            wanted[:] = wanted - 1
        if wanted > guard.MOST_OVERSHOOTS:
            return guard.MOST_OVERSHOOTS
        else:
            return wanted

    state.keep(peak, next_peak)
    state.keep(count, next_count)
