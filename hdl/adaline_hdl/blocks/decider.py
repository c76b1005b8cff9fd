"""An equalizer's criterion: it learns from a known symbol, from its decision, or blind."""

from typing import Any, NamedTuple

from adaline.design import Design
from adaline.formats import Q
from adaline.spec.constellations import LOCK_LOST, LOCK_SHIFT, LOCK_WON, SQUARE_CEILING
from adaline_hdl.blocks.arithmetic import fitted, rounded, rounded_format
from adaline_hdl.blocks.result import Result
from adaline_hdl.blocks.slicer import output_word
from adaline_hdl.blocks.weighted_sum import adder_tree, round_all
from adaline_hdl.netlist import FLAG, Pipeline, Wire, Words, inline, note, variable


class Lesson(NamedTuple):
    errors: Words  # that the update takes
    locked: Words | None = None  # each output, as the sample in hand finds it; None if always


def lesson_of(
    pipe: Pipeline,
    design: Design,
    result: Result,
    known: Words | None,
    learning: Words,
    locked: Words | None = None,
) -> Lesson:
    """`learning` is high once for each sample that isn't frozen. Only equalizers have `known`.

    A beat's later places are given the first one's `locked`, and have no detector of their own.
    """
    if known is None:
        return Lesson(result.errors)
    q, blind = design.fixed, None
    if design.detects_lock:
        gaps = _gaps(pipe, design, result.nets)
        misses = _misses(pipe, design, gaps if design.slicer.is_ring else result.errors)
        blind = _blind_errors(pipe, design, result.nets, gaps)
        locked = locked or _detect_lock(pipe, design, *pipe.align(blind, misses, learning)[1][1:])
    shape, axes = (design.outputs, design.parts), blind_axes(design)

    @pipe.stage("lesson", q.output, shape, result.errors, blind, known)
    def errors(j: Any, part: Any, errors: Words, blind: Words | None, known: Words) -> Any:
        """[e] The error that the update takes, which is smaller unless the target is known."""
        error = errors[j * design.parts + part]
        if known[0]:
            return error
        elif not (blind and locked) or locked[j]:
            return rounded(error.scaled(-design.tracking_halvings), q.output.fraction, q.rounding)
        else:
            blind_error = variable(q.output)
            if axes < design.parts and part == 1:
                blind_error[:] = error
            else:
                blind_error[:] = fitted(
                    blind[j * axes + (part if axes > 1 else 0)], q.output, q.overflow
                )
            halved = blind_error.scaled(-design.blind_halvings)
            return rounded(halved, q.output.fraction, q.rounding)

    return Lesson(errors, locked)


def blind_axes(design: Design) -> int:
    """How many parts of a net have a blind error."""
    return 1 if design.slicer.is_real else 2


def _gaps(pipe: Pipeline, design: Design, nets: Words) -> Words:
    """One for each part with a blind error or, on the ring, one that both parts share."""
    q, axes = design.fixed, blind_axes(design)

    @pipe.stage("net_square", q.output * q.output, (design.outputs, axes), nets)
    def squares(j: Any, part: Any, nets: Words) -> Any:
        """[gap] The square of each part."""
        y = nets[j * design.parts + part]
        return y * y

    if design.slicer.is_ring:
        squares = adder_tree(pipe, "net_power", squares, design.outputs, "[gap] re^2 + im^2.")
    sizes = round_all(pipe, "rounded_square", squares, q.output.fraction, q.rounding, "gap")

    @pipe.stage("gap", q.output, sizes.count, sizes)
    def gaps(i: Any, sizes: Words) -> Any:
        """[gap] How far each square falls short of R."""
        ceiling = variable(sizes.format)
        dispersion = variable(sizes.format)
        ceiling[:] = output_word(design, SQUARE_CEILING)
        dispersion[:] = output_word(design, design.slicer.dispersion)
        if sizes[i] > ceiling:
            return dispersion - ceiling
        else:
            return dispersion - sizes[i]

    return gaps


def _blind_errors(pipe: Pipeline, design: Design, nets: Words, gaps: Words) -> Words:
    """Rounded, but not yet fit to their format."""
    q, axes = design.fixed, blind_axes(design)

    @pipe.stage("exact_blind_error", q.output * q.output, (design.outputs, axes), nets, gaps)
    def exact(j: Any, part: Any, nets: Words, gaps: Words) -> Any:
        """[blind] Each part times its gap."""
        gap = gaps[j] if design.slicer.is_ring else gaps[j * axes + part]
        return nets[j * design.parts + part] * gap

    return round_all(pipe, "wide_blind_error", exact, q.output.fraction, q.rounding, "blind")


def _misses(pipe: Pipeline, design: Design, values: Words) -> Words:
    """Each output's sum of them."""
    shape, per_output = (design.outputs, design.slicer.misses), values.count // design.outputs

    @pipe.stage("miss", values.format, shape, values)
    def misses(j: Any, part: Any, values: Words) -> Any:
        """[locked] The size of each miss, up to a limit."""
        value = values[j * per_output + part]
        above = variable(values.format)
        below = variable(values.format)
        above[:] = output_word(design, design.slicer.largest_miss)
        below[:] = -output_word(design, design.slicer.largest_miss)
        if value > above or value < below:
            return above
        elif value < 0:
            return 0 - value
        else:
            return value

    return adder_tree(pipe, "misses", misses, design.outputs, "[locked] Both parts' misses.")


def _detect_lock(pipe: Pipeline, design: Design, misses: Words, learning: Words) -> Words:
    circuit, outputs = pipe.circuit, design.outputs
    unit = design.slicer.misses * output_word(design, design.slicer.largest_miss)
    fraction = misses.format.fraction
    sum_format = Q(unit.bit_length() + LOCK_SHIFT + 2 - fraction, fraction)
    sums = circuit.words("miss_sum", sum_format, outputs)
    locked = circuit.words("locked", FLAG, outputs)

    @circuit.clocked("locked")
    def detect() -> None:
        """[locked] The lock detector: a fading sum of each output's misses, against two bounds."""
        won = variable(sum_format, "lock_won")
        lost = variable(sum_format, "lock_lost")
        won[:] = LOCK_WON * unit
        lost[:] = LOCK_LOST * unit
        if circuit.ports.rst:
            for j in range(outputs):
                sums[j].next = won
                locked[j].next = True
        elif (not pipe.registered or pipe.enable) and learning[0]:
            for j in range(outputs):
                if locked[j]:
                    locked[j].next = sums[j] <= lost
                else:
                    locked[j].next = sums[j] <= won
                sums[j].next = sums[j] + misses[j] - (sums[j] >> LOCK_SHIFT)

    return locked.at_stage(None)


def feed_back(
    logic: Pipeline, design: Design, fed: Words, symbols: Words, known: Words, locked: Words | None
) -> None:
    """Drive `fed` with the symbols as inputs: all real parts first, and then any imaginary ones."""
    q = design.fixed

    @inline
    def as_input(symbol: Wire) -> Any:
        wide = variable(rounded_format(q.output, q.input.fraction), "rounded_symbol")
        wide[:] = rounded(symbol, q.input.fraction, q.rounding)
        return fitted(wide, q.input, q.overflow)

    @inline
    def convert() -> None:
        """[symbol] What the feedback taps take in."""
        for j in range(design.outputs):
            for part in range(design.parts):
                if locked and not locked[j] and not known[0]:
                    note("Decisions are mostly wrong until the lock is won.")
                    fed[part * design.outputs + j].next = 0
                else:
                    fed[part * design.outputs + j].next = as_input(symbols[j * design.parts + part])

    logic.drive(fed, convert)
