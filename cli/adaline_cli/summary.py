"""Results in words and short tables."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from adaline.data import Signals, Table
from adaline.data.sheet import listed
from adaline.design import Design
from adaline.scaling import user_weights
from adaline_cli.terminal import Session, printable

if TYPE_CHECKING:
    from adaline.comparison import Comparison
    from adaline.scoring import Score
    from adaline_cli.jobs.comparing import Outcome
    from adaline_cli.jobs.training import Trained
    from adaline_cli.jobs.verifying import Check
    from adaline_hdl.fpga import Synthesis

_MOST_WEIGHTS_SHOWN = 12
_MEASURES = {
    "mse": ("MSE", "{:.5g}"),
    "accuracy": ("accuracy", "{:.2%}"),
    "holdout_mse": ("held-out MSE", "{:.5g}"),
    "holdout_accuracy": ("held-out accuracy", "{:.2%}"),
    "final_mse": ("last quarter's MSE", "{:.5g}"),
    "reduction_db": ("reduction", "{:.2f} dB"),
}


def describe(task: Table | Signals) -> str:
    if isinstance(task, Table):
        goal = f"one of {listed(task.classes, 6)}" if task.classes else "a number"
        inputs = counted(len(task.features), "input")
        return f"{task.name}: {counted(len(task), 'row')}, {inputs}; {task.target!r} is {goal}"
    rate = f" at {task.rate:g} Hz" if task.rate else ""
    source = listed(task.features, 4) if task.desired else "its own past"
    return f"{task.name}: {counted(len(task), 'sample')}{rate}; {task.target!r} from {source}"


def describe_core(design: Design) -> str:
    from adaline.formats import step_text
    from adaline_hdl.timing import timing

    q, clocks = design.fixed, timing(design)
    shape = counted(design.inputs, "input") + f" of {design.taps:,} taps" * bool(design.taps)
    learning = f"{design.rule} at {step_text(design.step)}" if design.learns_on_chip else "frozen"
    return (
        f"{design.name}: {design.arch}, {shape}, {learning}; "
        f"{q.input} in, {q.weight} weights, {q.output} out; "
        f"{counted(clocks.clocks_per_sample, 'clock')} a sample, latency {clocks.latency}"
    )


def core_facts(design: Design) -> dict[str, Any]:
    from adaline_hdl.timing import timing

    facts = {name: getattr(design, name) for name in ("name", "arch", "lanes", "rule", "step")}
    return facts | {"precision": vars(design.fixed), **timing(design)._asdict()}


def measured(name: str, value: float) -> str:
    label, form = _MEASURES[name]
    return f"{label} {form.format(value)}"


def show_files(session: Session, paths: Sequence[Path]) -> None:
    if len(paths) == 1:
        session.say(f"Wrote {paths[0]}")
    elif paths:
        folder = paths[0].parent
        names = (path.name if path.parent == folder else f"{path.parent.name}/" for path in paths)
        session.say(f"Wrote in {folder}: {', '.join(dict.fromkeys(names))}")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def show_scores(session: Session, scores: Sequence[tuple[str, "Score"]]) -> None:
    shown = [name for name in _MEASURES if any(name in score.as_dict() for _, score in scores)]
    rows = [
        [label, *(_MEASURES[n][1].format(values[n]) if n in values else "" for n in shown)]
        for label, score in scores
        for values in [score.as_dict()]
    ]
    session.table(["", *(_MEASURES[name][0] for name in shown)], rows, range(1, len(shown) + 1))


def show_outcome(session: Session, outcome: "Outcome") -> None:
    comparison, check = outcome.comparison, outcome.check
    task = comparison.plan.course.task
    if isinstance(task, Table):
        trivial = "commonest class" if task.classes else "the mean"
    else:
        trivial = "no filter" if task.desired else "last value"
    scores = [("optimum", comparison.optimum)] if comparison.optimum else []
    scores += [("float", comparison.float.score), ("fixed", comparison.fixed.score)]
    if check and check.verdict.passed and check.whole:  # equal bits, so an equal score
        scores.append(("RTL", comparison.fixed.score))
    show_scores(session, [*scores, (trivial, comparison.trivial)])
    session.say()
    if check:
        show_check(session, check)
    if outcome.trained_check and not outcome.trained_check.verdict.passed:
        session.say(f"The trained core: {outcome.trained_check.verdict}.", "bold red")
    if isinstance(task, Table) or comparison.fixed.epochs != 1:
        session.say(comparison.fixed.stop_text)
    session.say(f"Fixed point's error is {comparison.loss_db:+z.2f} dB from float's.")
    for remark in comparison.remarks:
        session.say(remark, "yellow")


def show_check(session: Session, check: "Check") -> None:
    verdict = check.verdict
    colour = "red" if not verdict.passed else "green" if verdict.file_checked else "yellow"
    session.say(f"RTL: {verdict}.", f"bold {colour}")
    if verdict.passed and check.total:
        covered = f"{verdict.samples / check.total:.1%} of the training run's {check.total:,}"
        session.say(
            "That is the whole training run."
            if check.whole
            else f"That is {covered}: --samples all covers it, and --sim verilator is faster."
        )


def show_curves(session: Session, comparison: "Comparison") -> None:
    from adaline_cli.chart import learning_curves

    if not session.as_json:
        session.say()
        for line in learning_curves(comparison, max(min(session.console.width - 12, 66), 20)):
            line.rstrip()
            session.console.print(line)
        session.say()


def show_weights(session: Session, design: Design) -> None:
    """A small learner's first layer, in the user's units."""
    coefficients, intercepts = user_weights(design)
    if max(coefficients.shape) > _MOST_WEIGHTS_SHOWN:
        return
    names = [f"{name}[{tap}]" for name in design.features for tap in range(design.taps)]
    rows = [
        [name, *(f"{value:.6g}" for value in values)]
        for name, values in zip(names or design.features, coefficients.T, strict=True)
    ]
    if design.bias or intercepts.any():
        rows.append(["bias", *(f"{value:.6g}" for value in intercepts)])
    units = [f"unit {n + 1}" for n in range(len(coefficients))]
    if not design.units:
        units = list(map(str, design.classes)) if design.outputs > 1 else ["weight"]
    session.say()
    session.table(["", *units], rows, range(1, len(units) + 1))
    session.say()


def show_trained(session: Session, trained: "Trained") -> None:
    design = trained.training.design
    show_scores(session, [("fixed" if design.precision else "float", trained.training.score)])
    show_weights(session, design)
    if trained.solved and (optimum := trained.plan.course.optimum):
        session.say(
            f"In the learner's units: least error E = {optimum.least_error:.6g}, eigenvalue spread "
            f"{optimum.spread:.5g}; a step must stay under {optimum.online_step_bound:.4g} online, "
            f"and {optimum.batch_step_bound:.4g} in a batch. --json gives R and P."
        )
    session.say(trained.training.stop_text)
    for remark in trained.remarks:
        session.say(remark, "yellow")


def show_trace(session: Session, trained: "Trained") -> None:
    """CSV on standard output, set in columns if someone is reading it."""
    from adaline.data.writing import write_csv
    from adaline.trace import trace

    session.stop_progress()
    header, rows = trace(trained.training.start, trained.plan.course.task)
    if not sys.stdout.isatty():
        write_csv(sys.stdout, header, rows)
        return
    widths = [max(len(name), 5 if n < 2 else 10) for n, name in enumerate(header)]
    print(*(printable(name).rjust(width) for name, width in zip(header, widths, strict=True)))
    for row in rows:
        print(*(f"{value:{width}.7g}" for value, width in zip(row, widths, strict=True)))


def show_synthesis(session: Session, synthesis: "Synthesis") -> None:
    rows = [("device", synthesis.device)]
    if synthesis.fmax_mhz and synthesis.samples_per_second:
        rows.append(("clock", f"{synthesis.fmax_mhz:.1f} MHz"))
        rows.append(("samples a second", f"{synthesis.samples_per_second:,.0f}"))
    rows += [
        ("LUTs", f"{synthesis.luts:,}"),
        ("flip-flops", f"{synthesis.flip_flops:,}"),
        ("multipliers", f"{synthesis.multipliers:,}"),
        ("block RAMs", f"{synthesis.block_rams:,}"),
    ]
    if synthesis.critical_path:
        rows.append(("critical path", synthesis.critical_path))
    session.table((), rows)
    for remark in synthesis.remarks:
        session.say(remark, "yellow")
