"""The two-path rule: what each of its three sets of weights is to do after a sample."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from adaline.design import Design
from adaline.spec import widths
from adaline.spec.guard import BACKGROUND, CANDIDATE, FOREGROUND, LONGEST_BRAKE
from adaline_hdl.blocks import step
from adaline_hdl.blocks.arithmetic import fitted
from adaline_hdl.blocks.axis import Sample
from adaline_hdl.blocks.guard import rule_on
from adaline_hdl.blocks.guard.measures import HOLD, OCTAVES, Evidence
from adaline_hdl.blocks.regressor import emphasised
from adaline_hdl.blocks.result import Result
from adaline_hdl.blocks.weighted_sum import fit_all, round_all
from adaline_hdl.netlist import FLAG, Pipeline, Unsigned, Words, all_of, note, variable


class Lessons(NamedTuple):
    """The first four have a word for each set: the foreground, the candidate, the background."""

    errors: Words
    boosts: Words
    adapts: Words
    copies: Words  # whether it becomes the next set, as that was before this sample's update
    held: Words
    settled: int  # the stage by which all that is kept of the sample is ready


def lessons(
    pipe: Pipeline,
    design: Design,
    sample: Sample,
    result: Result,
    sums: Sequence[Words],
    powers: Sequence[Words],
    done: Any,
) -> Lessons:
    """`sums` are the candidate's and the background's, and `powers` those of x and of its emphasis.

    `done` is high for one clock, once all the stages have their values for a sample.
    """
    assert sample.learns and sample.bright_target
    learns, sets = sample.learns[0], design.weight_sets
    pipe = Pipeline(pipe.circuit, pipe.enable, stay=True)
    last_error = Pipeline(pipe.circuit, done).copy(
        "last_error", result.errors, "[background] The error of the sample before."
    )
    evidence = Evidence(
        sample.targets,
        result.nets,
        result.errors,
        emphasised(pipe, "bright_error", result.errors, last_error),
        _error(pipe, design, "background", sums[1], sample.bright_target),
        _error(pipe, design, "candidate", sums[0], sample.targets),
        *powers,
    )
    ruling = rule_on(pipe, design, evidence, all_of(done, learns))
    norm, bright_norm, brake, block_ends, adopts, settled = ruling
    largest_norm = widths.normaliser_range(design)[-1]
    boost_format = Unsigned.below(step.most_boosts(design) + 1)

    @Pipeline(pipe.circuit, stay=True).stage(
        "teaching_error", design.fixed.output, sets, result.errors, evidence.background_error
    )
    def errors(which: Any, own: Words, background: Words) -> Any:
        """[w_i] Each path learns from its own error."""
        if which == FOREGROUND:
            return own[0]
        else:
            return background[0]

    @pipe.stage("teaching_boost", boost_format, sets, norm, bright_norm, brake)
    def boosts(which: Any, own: Words, bright: Words, brake: Words) -> Any:
        """[w_i] The foreground's step is braked, and the background's is doubled."""
        doublings = variable(OCTAVES, "above_the_least")
        if which == FOREGROUND and brake[0] != HOLD:
            doublings[:] = brake[0]
            doublings[:] = (largest_norm + LONGEST_BRAKE) - own[0] - doublings
        elif which == BACKGROUND:
            doublings[:] = (largest_norm + LONGEST_BRAKE + 1) - bright[0]
        if doublings < 0 or doublings > step.most_boosts(design):
            note("Only while the stages before this one settle.")
            return 0
        else:
            return doublings

    @pipe.stage("held", FLAG, 1, brake)
    def held(_: Any, brake: Words) -> Any:
        """[guard] Whether the guard keeps the foreground from learning."""
        return learns and brake[0] == HOLD

    @pipe.stage("adapts", FLAG, sets, held, adopts)
    def adapts(which: Any, held: Words, adopts: Words) -> Any:
        """[w_i] Which sets learn. The candidate (1) never does."""
        thawed = which == FOREGROUND and not held[0] and not adopts[0]
        return learns and (thawed or which == BACKGROUND)

    @pipe.stage("copies", FLAG, sets, block_ends, adopts)
    def copies(which: Any, block_ends: Words, adopts: Words) -> Any:
        """[w_i] Which sets become a copy of the next."""
        due = (which == FOREGROUND and adopts[0]) or (which == CANDIDATE and block_ends[0])
        return learns and due

    return Lessons(errors, boosts, adapts, copies, held, settled)


def _error(pipe: Pipeline, design: Design, name: str, sums: Words, target: Words) -> Words:
    q = design.fixed
    wide = round_all(pipe, f"{name}_rounded_sum", sums, q.output.fraction, q.rounding, name)
    net = fit_all(pipe, f"{name}_net", wide, q.output, q.overflow)
    about = f"[{name}] How far it falls short of its target."

    @pipe.stage(f"{name}_error", q.output, 1, net, target, about=about)
    def error(_: Any, net: Words, target: Words) -> Any:
        difference = variable(q.output + q.output)
        difference[:] = target[0] - net[0]
        return fitted(difference, q.output, q.overflow)

    return error
