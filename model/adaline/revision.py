"""A saved design, changed by options or by hand: it still works, or it is refused with the cure."""

import math
from dataclasses import replace

import numpy as np

from adaline import stability
from adaline.design import Design, Record, learning_form
from adaline.errors import InputError
from adaline.formats import Q, power_of_two_under, step_text
from adaline.options import Options, overridden
from adaline.rounding_noise import rounding_noises

_SAFE_LOAD = 0.75  # of the stable bound
_HARMLESS = 1e-5  # of the targets' power


def revised(saved: Design, options: Options) -> tuple[Design, list[str]]:
    """The design with these options, and a sentence on each other change that they call for."""
    design, notes = overridden(saved, options), []
    if design.learns_on_chip and design.learning_rule.can_run_away:
        step = _bearable_step(saved, design)
        if step < design.step:
            if options.step is not None or not _is_rescheduled(saved, design):
                raise InputError(
                    f"step {step_text(design.step)} may make this core diverge on the signals "
                    f"that it was trained on: use --step {step_text(step)} or less"
                )
            notes.append(
                f"This core learns late, so the step falls from {step_text(design.step)} to "
                f"{step_text(step)} to keep it stable."
            )
            design = replace(design, step=step)
    check_formats(design)
    return design, notes


def check_formats(design: Design) -> None:
    """Refuse formats that can't hold the weights, or that would undo what training reached."""
    if design.precision is None:
        return
    q, record = design.precision, design.record
    peaks = {"weight": max(np.abs(layer).max() for layer in design.layer_weights())}
    if record:
        peaks |= {"input": record.input_peak, "output": record.output_peak}
    for name, largest in peaks.items():
        old = getattr(q, name)
        if not old.holds(largest):
            wider = Q(math.frexp(largest)[1] + 1, old.fraction)
            raise InputError(
                f"the {name}s reach {largest:.4g}, which {old} would clip: "
                f"use --{name}-format {wider}"
            )
    if not record or not design.weights:
        return
    added = added_errors(design, _levels(record))
    allowed = max(record.error * 1.001, _HARMLESS * record.target**2)
    if sum(added.values()) > allowed:
        name = max(added, key=added.__getitem__)
        loss = 10 * math.log10(1 + sum(added.values()) / (record.error or allowed))
        extra = math.ceil(math.log(4 * added[name] / allowed, 4))
        raise InputError(
            f"these settings would raise the trained error by about {loss:.0f} dB: "
            f"{_cure(design, name, extra)}, or train with them"
        )


def _cure(design: Design, name: str, extra: int) -> str:
    q = design.fixed
    if name in ("leak", "weight"):
        return "use a smaller --leak" if name == "leak" else "use --rounding half-even"
    if name == "coefficient":
        bits = q.coefficient.bits + extra
        longer = f" --weight-format Q{q.weight.integer}.{bits - q.weight.integer}"
        return f"use --coefficient-bits {bits}{longer * (bits > q.weight.bits)}"
    old = getattr(q, name)
    return f"use --{name}-format {Q(old.integer, old.fraction + extra)}"


def added_errors(design: Design, levels: stability.Levels) -> dict[str, float]:
    added = rounding_noises(design, levels.power)._asdict()
    if design.leak and design.learns_on_chip and levels.power:
        pull = stability.last_mean_step(design, levels.power) * levels.power / design.fan_in
        added["leak"] = (levels.target * design.leak / (design.leak + pull)) ** 2
    return added


def _bearable_step(saved: Design, design: Design) -> float:
    """The design's step if it is as safe as the trained one was, else one that is."""
    full = stability.full_scale(design)
    limits = []
    if record := design.record:
        limits.append((_levels(record), record.step_load))
    # A filter that was safe at full scale stays so. With no record, that is all there is to go by.
    if _is_rescheduled(saved, design) and design.step == saved.step:
        load = step_load(saved, full)
        if not record or (design.taps and load <= 1):
            limits.append((full, load))
    step = design.step
    for levels, trained_load in limits:
        allowed, stable = max(trained_load, _SAFE_LOAD), stability.stable_step(design, levels)
        if _lateness(design) > _lateness(saved):
            allowed = _SAFE_LOAD * max(trained_load, 1)
        if design.step > allowed * stable * 1.001:
            step = min(step, power_of_two_under(allowed * stable))
    return step


def _is_rescheduled(saved: Design, design: Design) -> bool:
    return (design.arch, design.samples_per_clock) != (saved.arch, saved.samples_per_clock)


def _lateness(design: Design) -> int:
    """A rank: wider beats learn later."""
    return design.architecture.learns_late * design.samples_per_clock


def _levels(record: Record) -> stability.Levels:
    return stability.Levels(*(getattr(record, name) for name in stability.Levels._fields))


def step_load(design: Design, levels: stability.Levels) -> float:
    """The step as a share of the stable bound, in the core that does the design's learning."""
    return design.step / stability.stable_step(learning_form(design), levels)
