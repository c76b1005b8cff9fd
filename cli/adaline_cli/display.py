"""Results on the terminal."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from adaline import files
from adaline.design import Design
from adaline.scaling import user_weights
from adaline_cli import summary
from adaline_cli.terminal import Session, printable

if TYPE_CHECKING:
    from adaline.comparison import Comparison
    from adaline_cli.jobs.outcome import Outcome
    from adaline_cli.jobs.training import Trained
    from adaline_cli.jobs.verifying import Check
    from adaline_hdl.fpga import Synthesis

_MOST_WEIGHTS_SHOWN = 12


def show_files(session: Session, paths: Sequence[Path]) -> None:
    if 0 < len(paths) <= 3 or any(paths[0].parent not in path.parents for path in paths):
        session.say(f"Wrote {', '.join(map(str, paths))}")
    elif paths:
        folder = paths[0].parent
        names = (path.name if path.parent == folder else f"{path.parent.name}/" for path in paths)
        session.say(f"Wrote in {folder}: {', '.join(dict.fromkeys(names))}")


def show_leftovers(session: Session, folder: Path, fresh: Sequence[Path]) -> None:
    """Nothing is deleted, so an older core or report could pass for part of this one."""
    if older := files.leftovers(folder, fresh):
        session.note(f"Left from earlier commands, and not updated: {', '.join(older)}")


def show_scores(session: Session, table: summary.Grid) -> None:
    session.table(*table, range(1, len(table[0])))


def show_outcome(session: Session, outcome: "Outcome") -> None:
    comparison, check = outcome.comparison, outcome.check
    if outcome.optimized:
        session.table(*summary.front_table(outcome.optimized), (4, 5, 6))
        for sentence in ("", *outcome.optimized.summary, ""):
            session.say(sentence)
    matched = bool(check and check.verdict.passed and check.whole)
    show_scores(session, summary.score_table(comparison, matched))
    session.say()
    if check:
        show_check(session, check)
    if outcome.trained_check and not outcome.trained_check.verdict.passed:
        session.say(f"The trained core: {outcome.trained_check.verdict}.", "bold red")
    if not comparison.fixed.design.taps or comparison.fixed.epochs != 1:
        session.say(comparison.fixed.stop_text)
    session.say(summary.loss_text(comparison))
    for remark in (*comparison.remarks, *outcome.findings):
        session.say(str(remark), "yellow")


def show_theory(session: Session, comparison: "Comparison") -> None:
    from adaline.analysis.theory import theory

    if facts := theory(comparison):
        session.say()
        session.table(("", "theory", "measured"), facts)
        session.say()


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
    arithmetic = "fixed" if design.precision else "float"
    show_scores(session, summary.scores_table([(arithmetic, trained.training.score)]))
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
    session.table(*summary.synthesis_table(synthesis))
    for remark in synthesis.remarks:
        session.say(remark, "yellow")
