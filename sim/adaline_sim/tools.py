"""The simulators' programs: finding them, and running them so that none outlives its caller."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from adaline.errors import InputError

SIMULATORS = ("icarus", "verilator", "ghdl", "myhdl")
_PROGRAMS = {
    "icarus": ("vvp", "iverilog"),
    "verilator": ("verilator", "make"),
    "ghdl": ("ghdl",),
    "myhdl": (),
}
_APT = {"icarus": "iverilog", "verilator": "verilator make g++", "ghdl": "ghdl"}
_BREW = {"icarus": "icarus-verilog", "verilator": "verilator", "ghdl": "ghdl"}


def installed(simulator: str) -> bool:
    return all(shutil.which(program) for program in _PROGRAMS[simulator])


def install_command(simulator: str) -> str:
    if simulator == "myhdl":
        return "pip install myhdl"
    if sys.platform == "darwin":
        return f"brew install {_BREW[simulator]}"
    return f"sudo apt-get install {_APT[simulator]}"


def require(simulator: str) -> None:
    if os.name != "posix":
        raise InputError("simulation needs Linux or macOS: on Windows, use WSL")
    for program in _PROGRAMS[simulator]:
        if not shutil.which(program):
            raise InputError(
                f"{simulator} is not installed (no {program} on PATH): {install_command(simulator)}"
            )


def version(simulator: str) -> str | None:
    """The simulator's own one-line account of itself, or None if it is missing or won't run."""
    if simulator == "myhdl":
        return f"MyHDL {metadata.version('myhdl')}"
    command = [_PROGRAMS[simulator][0], "-V" if simulator == "icarus" else "--version"]
    try:
        return run(simulator, command, Path()).partition("\n")[0] if installed(simulator) else None
    except InputError:
        return None


def run(simulator: str, command: Sequence[str], folder: Path) -> str:
    """Run a build step to its end, and return what it printed."""
    with started(simulator, command, folder) as process:
        output = process.communicate()[0].decode(errors="replace")
    if process.returncode:
        raise failure(simulator, process.returncode, output.splitlines())
    return output


def failure(simulator: str, status: int, output: Sequence[str]) -> InputError:
    """One line for a tool that gave up: its first complaint, and what to do."""
    lines = [line.strip() for line in output if line.strip()]
    about_source = [line for line in lines if ".v:" in line or ".vhd:" in line]
    errors = [line for line in about_source or lines if "warning" not in line.lower()]
    complaint = next((line for line in errors if "error" in line.lower()), "".join(errors[-1:]))
    complaint = "".join(filter(str.isprintable, complaint))[:200]
    if about_source and complaint:
        return InputError(
            f"{simulator} can't run the core ({complaint}): fix the file or generate it again"
        )
    ending = f"signal {-status}" if status < 0 else f"status {status}"
    return InputError(
        f"{simulator} stopped with {ending} ({complaint or 'no message'}): "
        f"try another --sim, or install it again with {install_command(simulator)}"
    )


@contextmanager
def started(
    simulator: str, command: Sequence[str], folder: Path, env: Mapping[str, str] | None = None
) -> Iterator["subprocess.Popen[bytes]"]:
    """A process on pipes. It and its children are gone when the block is left, for any reason."""
    with exit_on_termination():
        try:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                bufsize=0,
                start_new_session=True,
            )
        except OSError as error:
            raise failure(simulator, 126, [f"{command[0]}: {error.strerror}"]) from None
        with process:
            try:
                yield process
            finally:
                if process.returncode is None:
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def exit_on_termination() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP, which would skip every clean-up, into an ordinary exit."""

    def leave(number: int, _frame: Any) -> None:
        raise SystemExit(128 + number)

    fatal = [
        number
        for number in (signal.SIGTERM, signal.SIGHUP)
        if threading.current_thread() is threading.main_thread()
        and signal.getsignal(number) == signal.SIG_DFL
    ]
    for number in fatal:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
