"""Imports run one way, and the RTL never borrows the model's arithmetic."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ["model/adaline", "hdl/adaline_hdl", "sim/adaline_sim", "cli/adaline_cli"]
DESCRIPTIONS = {"delay", "design", "errors", "formats", "lookahead_form", "widths"}


def imported_by(package):
    names = set()
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                names |= {f"{node.module}.{alias.name}" for alias in node.names}
    return [name.split(".") for name in names]


@pytest.mark.parametrize("level", range(len(PACKAGES) - 1))
def test_no_package_imports_one_above_it(level):
    above = {Path(package).name for package in PACKAGES[level + 1 :]}
    assert not above & {parts[0] for parts in imported_by(PACKAGES[level])}


def test_the_rtl_takes_only_descriptions_from_the_model():
    taken = {parts[1] for parts in imported_by("hdl/adaline_hdl") if parts[0] == "adaline"}
    assert taken == DESCRIPTIONS
