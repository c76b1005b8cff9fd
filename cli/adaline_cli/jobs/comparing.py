"""Float and fixed point side by side: one design, a sweep of them, or the cheapest that will do."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from adaline import design_file, files
from adaline.analysis.sweep import sweep
from adaline.assessment import assess
from adaline.comparison import compare as compare_plan
from adaline.errors import InputError
from adaline.options import Options
from adaline.planning import Plan
from adaline_cli.jobs.delivery import Delivery
from adaline_cli.jobs.outcome import REPORT_FILE, UNTRAINED, Outcome
from adaline_cli.jobs.results import signal_sink, staged_names, write_response
from adaline_cli.jobs.source import Source
from adaline_cli.jobs.training import planned
from adaline_cli.observer import SILENT, Observer
from adaline_hdl.cost import estimate

SWEEP_FILE = "sweep.csv"


@dataclass(frozen=True)
class Sweeping:
    """The arguments of `adaline.analysis.sweep.sweep`."""

    bits: Sequence[int] = ()
    steps: Sequence[float] = ()
    roundings: Sequence[str] = ()
    vary: str = "weight"
    jobs: int | None = None
    scheduler: str | None = None


def compared(plan: Plan, folder: Path | None, observer: Observer) -> Outcome:
    """Train both ways, and diagnose. A filter's signals and response go into `folder`."""
    with signal_sink(folder, plan.course.wanted, len(plan.course), observer) as sink:
        comparison = compare_plan(plan, progress=observer.begin("Training"), sink=sink)
    if folder:
        write_response(folder, comparison.fixed.design)
    observer.progress("Diagnosing")
    return Outcome(comparison, assess(comparison))


def compare(
    data: Source | str | Path,
    path: str | Path | None = None,
    options: Options | None = None,
    sweeping: Sweeping | None = None,
    *,
    report: bool = True,
    force: bool = False,
    command: str = "",
    observer: Observer = SILENT,
) -> Outcome:
    """Compare, and sweep if asked to.

    `path` is a `.csv` or `.json` file for the sweep, an `.html` file for the report, or a folder
    for both and for a filter's signals. Without it, the report goes in the working folder.
    """
    source = Source.of(data)
    suffix = Path(path or "").suffix.lower()
    file = Path(path) if path and suffix in (".csv", ".json", ".html") else None
    folder = Path(path) if path and not file else None
    if file and suffix != ".html":
        sweeping = sweeping or Sweeping()
    page = _report_name(folder or Path(), "compare")
    early = [file] if file else [folder / page] if folder and report else []
    files.check_replaceable(early, force=force, inputs=source.files)

    with ExitStack() as stack:
        stage = folder and stack.enter_context(
            files.staged_folder(folder, force=force, inputs=source.files)
        )
        outcome = compared(planned(source, options or Options(), observer), stage, observer)
        if sweeping:
            progress = observer.begin("Sweeping")
            swept = sweep(outcome.comparison.plan, **vars(sweeping), progress=progress)
            outcome = replace(outcome, sweep=swept)
        if folder and stage:
            if outcome.sweep:
                (stage / SWEEP_FILE).write_text(outcome.sweep.text(".csv"), "utf-8")
            if report:
                (stage / page).write_text(outcome.report(command, observer), "utf-8")
            return replace(outcome, files=tuple(folder / name for name in staged_names(stage)))

    contents = {}
    if file and suffix == ".html":
        contents[file] = outcome.report(command, observer)
    elif file and outcome.sweep:
        contents[file] = outcome.sweep.text(suffix)
    return _written(
        outcome, contents, report and suffix != ".html", source, force, command, observer
    )


def optimize(
    data: Source | str | Path,
    design_path: str | Path,
    options: Options | None = None,
    *,
    max_loss_db: float | None = None,
    max_accuracy_loss: float | None = None,
    device: str | None = None,
    speed_grade: int | None = None,
    report: bool = True,
    force: bool = False,
    command: str = "",
    observer: Observer = SILENT,
) -> Outcome:
    """Find the cheapest formats within the bound, and save that design with a report beside it."""
    from adaline.analysis.optimize import optimize as search

    source, options = Source.of(data), options or Options()
    delivery = Delivery(sample_rate=options.sample_rate, device=device, speed_grade=speed_grade)
    files.check_replaceable([design_path], force=force, inputs=source.files)
    optimized = search(
        planned(source, options, observer, delivery=delivery),
        partial(estimate, device=delivery.target.name),
        max_loss_db=max_loss_db,
        max_accuracy_loss=max_accuracy_loss,
        given=options,
        progress=observer.begin("Searching"),
    )
    outcome = Outcome(
        optimized.comparison, assess(optimized.comparison, optimized.bound), optimized=optimized
    )
    contents = {Path(design_path): design_file.dumps(optimized.design)}
    return _written(outcome, contents, report, source, force, command, observer)


def _report_name(folder: Path, command: str) -> str:
    """A report that `run` left is about the core beside it, so another gets a name of its own."""
    return f"{command}-{REPORT_FILE}" if (folder / UNTRAINED).is_dir() else REPORT_FILE


def _written(
    outcome: Outcome,
    contents: dict[Path, str],
    report: bool,
    source: Source,
    force: bool,
    command: str,
    observer: Observer,
) -> Outcome:
    """Write the file that was named, and the report beside it unless that place is taken."""
    for path, text in contents.items():
        files.write_file(path, text, force=force, inputs=source.files)
    paths = list(contents)
    if report and not any(path.is_char_device() for path in paths):
        folder = paths[0].parent if paths else Path()
        beside = folder / _report_name(folder, "optimize" if outcome.optimized else "compare")
        try:
            files.check_replaceable([beside], force=force, inputs=[*source.files, *paths])
            files.write_file(beside, outcome.report(command, observer), force=force)
            paths.append(beside)
        except InputError as error:
            observer.note(f"No report: {error}.")
    return replace(outcome, files=tuple(paths))
