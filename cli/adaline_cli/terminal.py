"""`Terminal`: where one command's text, JSON, progress and errors go."""

import json
import math
import shlex
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from adaline_cli.observer import Observer

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

    from adaline.data import Signals, Table
    from adaline.planning import Plan

_PIPE_WIDTH = 120


class Terminal(Observer):
    def __init__(self, arguments: Sequence[str]) -> None:
        self.command_line = shlex.join(["adaline", *arguments])
        self.as_json = "--json" in arguments  # known this early, usage errors are JSON too
        self.aside = False  # True while standard output carries CSV
        self._answered = self._failed = False
        self._notes: list[str] = []
        self._bars: Progress | None = None

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self.stop_progress()

    @cached_property
    def console(self) -> "Console":
        return _console(self.aside)

    def say(self, line: str = "", style: str | None = None) -> None:
        if not self.as_json:
            self.stop_progress()
            self.console.print(printable(line), style=style, soft_wrap=True)

    def table(
        self, header: Sequence[str], rows: Iterable[Sequence[str]], numbers: Sequence[int] = ()
    ) -> None:
        """The columns in `numbers` are set to the right. Without a header it is a plain list."""
        if self.as_json:
            return
        from rich import box
        from rich.table import Table

        rows = list(rows)
        table = Table(box=box.SIMPLE_HEAD if header else None, show_header=bool(header))
        table.show_edge = False
        for index, name in enumerate(header or [""] * len(rows[0])):
            side: Any = "right" if index in numbers else "left"
            table.add_column(printable(name), justify=side, overflow="fold")
        for row in rows:
            table.add_row(*map(printable, row))
        self.stop_progress()
        self.console.print(table)

    def answer(self, result: dict[str, Any]) -> None:
        """Print the one JSON object, if it was asked for."""
        if self.as_json and not self._answered:
            self._answered = True
            self.stop_progress()
            whole = finite(result | {"notes": self._notes})
            print(json.dumps(whole, indent=2, allow_nan=False, default=str), flush=True)

    def fail(self, status: int, problem: object, **details: Any) -> int:
        message = printable(" ".join(str(problem).splitlines()))
        with suppress(OSError):
            self.stop_progress()
            if not self._failed:  # the watchdog may speak after the program has
                print(f"adaline: {message}", file=sys.stderr, flush=True)
            self._failed = True
            self.answer({"error": message, **details})
        return status

    def loaded(self, task: "Table | Signals") -> None:
        self.say(f"{task.name}: {task.about}", "bold")
        for note in task.notes:
            self.note(note)

    def planned(self, plan: "Plan") -> None:
        self.say()
        self.table((), plan.choices)
        self.say()

    def note(self, sentence: str) -> None:
        self._notes.append(sentence)
        self.say(sentence)

    def progress(self, work: str, done: int = 0, total: int | None = None) -> None:
        if not sys.stderr.isatty():
            return
        if self._bars is None or self._bars.tasks[0].description != work:
            from rich.progress import Progress

            self.stop_progress()
            self._bars = Progress(console=_console(True), transient=True, redirect_stdout=False)
            self._bars.add_task(work, total=total)
            self._bars.start()
        self._bars.update(self._bars.task_ids[0], completed=done, total=total)

    def stop_progress(self) -> None:
        if self._bars is not None:
            self._bars.stop()
            self._bars = None


def printable(text: str) -> str:
    """Users' text, with line breaks and terminal codes spelled out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def finite(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become null. A complex number becomes [re, im]."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, complex):
        value = value.real, value.imag
    if isinstance(value, dict):
        return {key: finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _console(stderr: bool) -> "Console":
    from rich.console import Console

    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    return console
