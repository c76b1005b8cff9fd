"""Float and fixed point side by side."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adaline.comparison import Comparison
from adaline.comparison import compare as compare_plan
from adaline.planning import Plan
from adaline_cli.jobs.results import signal_sink, write_response
from adaline_cli.jobs.training import choices
from adaline_cli.jobs.verifying import Check
from adaline_cli.observer import Observer


@dataclass(frozen=True)
class Outcome:
    comparison: Comparison
    check: Check | None = None  # of the training run
    trained_check: Check | None = None  # of the trained core, on the built-in stimulus
    files: tuple[Path, ...] = ()

    def require(self) -> "Outcome":
        """Raise CheckError if a core differs from the model."""
        for check in filter(None, (self.check, self.trained_check)):
            check.verdict.require()
        return self

    def as_dict(self) -> dict[str, Any]:
        comparison = self.comparison
        checks = {"rtl": self.check, "trained_rtl": self.trained_check}
        return comparison.as_dict() | {
            "loss_db": comparison.loss_db,
            "findings": [],
            "remarks": comparison.remarks,
            **{name: check.as_dict() for name, check in checks.items() if check},
            "choices": choices(comparison.plan),
            "epochs": comparison.fixed.epochs,
            "stop": comparison.fixed.stop,
            "files": self.files,
        }


def compared(plan: Plan, folder: Path | None, observer: Observer) -> Outcome:
    """Train both ways. A filter's signals and response go into `folder`."""
    with signal_sink(folder, plan.course.task, observer) as sink:
        comparison = compare_plan(plan, progress=observer.begin("Training"), sink=sink)
    if folder:
        write_response(folder, comparison.fixed.design)
    return Outcome(comparison)
