"""How a job tells its caller what it is doing."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adaline.data import Signals, Table
    from adaline.planning import Plan


class Observer:
    """Hears nothing. The terminal overrides it."""

    def loaded(self, task: "Table | Signals") -> None:
        """The data has been read."""

    def planned(self, plan: "Plan") -> None:
        """Every choice has been made."""

    def note(self, sentence: str) -> None:
        """Something was decided for the user."""

    def progress(self, work: str, done: int = 0, total: int | None = None) -> None:
        """`work` has begun, or has come so far."""

    def begin(self, work: str) -> Callable[[int, int], None]:
        """Announce the work, and return its `progress` callback."""
        self.progress(work)
        return partial(self.progress, work)


SILENT = Observer()
