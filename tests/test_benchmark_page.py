"""docs/benchmarks.md has a row for each public call and each command."""

import inspect
import re
from pathlib import Path

import adaline
from adaline_cli.main import COMMANDS

ROOT = Path(__file__).parents[1]
SECTION = (ROOT / "docs/benchmarks.md").read_text().split("## Every call\n")[1].split("\n## ")[0]
TIMED = set(re.findall(r"`([^`]+)`", " ".join(re.findall(r"(?m)^\|([^|]*)\|", SECTION))))
LEARNERS = ["Adaline", "AdalineRegressor", "Madaline", "AdaptiveFilter", "Equalizer"]


def test_each_command():
    assert set(COMMANDS) <= {line.split()[1] for line in TIMED if line.startswith("adaline ")}


def test_each_public_name():
    assert set(adaline.__all__) <= {call.split(".")[0] for call in TIMED}


def test_each_method_of_a_learner():
    methods = {
        f"{learner}.{name}"
        for learner in LEARNERS
        for name, method in inspect.getmembers(getattr(adaline, learner), inspect.isroutine)
        if not name.startswith("_") and method.__module__.startswith("adaline")
    }
    assert "Madaline.partial_fit" in methods
    assert methods <= TIMED


def test_each_call_that_the_manual_shows():
    shown = set(re.findall(r"(\w+)\(", (ROOT / "docs/python.md").read_text()))
    paths = (path for package in ("model", "sim") for path in (ROOT / package).rglob("*.py"))
    source = "".join(path.read_text() for path in paths)
    numpys = {"mean", "round", "uniform"}
    ours = shown.intersection(re.findall(r"(?:def|class) (\w+)", source)) - numpys
    assert {"plan", "lms", "simulate"} <= ours
    assert ours <= {name for call in TIMED for name in call.split(".")}
