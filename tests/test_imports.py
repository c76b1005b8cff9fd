"""Imports run one way and in no circle, and each is declared."""

import ast
import graphlib
import re
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ["model/adaline", "hdl/adaline_hdl", "sim/adaline_sim", "cli/adaline_cli"]
DESCRIPTIONS = {"design", "errors", "formats", "spec", "stream"}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts[1:]).removesuffix(".__init__"): path
    for package in PACKAGES
    for path in (ROOT / package).rglob("*.py")
}


def imports_of(path):
    """Every module that a file imports, also inside functions and for type checkers."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in MODULES else node.module


GRAPH = {name: set(imports_of(path)) for name, path in MODULES.items()}


def within(name, package):
    return f"{name}.".startswith(f"{package}.")


def imported_by(package):
    return {other for name in GRAPH if within(name, package) for other in GRAPH[name]}


def taken_from_the_model(prefix):
    """By the modules whose names begin so, their own apart."""
    own = {name for name in GRAPH if name.startswith(prefix)}
    others = set().union(*map(GRAPH.get, own)) - own
    return {name.split(".")[1] for name in others if name.startswith("adaline.")}


@pytest.mark.parametrize("level", range(len(PACKAGES) - 1))
def test_no_package_imports_one_above_it(level):
    own, *above = (Path(package).name for package in PACKAGES[level:])
    assert not set(above) & {name.split(".")[0] for name in imported_by(own)}


def test_there_is_no_circle():
    assert len(list(graphlib.TopologicalSorter(GRAPH).static_order())) > len(MODULES)


@pytest.mark.parametrize("witness", ["adaline_hdl", "adaline.reference"])
def test_the_rtl_and_the_reference_take_only_descriptions_from_the_model(witness):
    assert {"design", "spec"} <= taken_from_the_model(witness) <= DESCRIPTIONS


def test_the_engine_has_one_door_and_holds_all_that_is_numba():
    for name, imported in GRAPH.items():
        if not within(name, "adaline.engine"):
            assert not any(within(other, "numba") for other in imported), name
            enters = any(within(other, "adaline.engine") for other in imported)
            assert enters == (name == "adaline.learner"), name


def test_only_courses_ask_whether_data_is_a_table_or_a_signal():
    asking = re.compile(r"isinstance\([^()]*, [^()]*\b(Table|Signal)(s|Course)?\b")
    assert [name for name in MODULES if asking.search(MODULES[name].read_text())] == [
        "adaline.course"
    ]


@pytest.mark.parametrize(
    ("folders", "extras"),
    [(PACKAGES, ["fpga", "cluster"]), (["tests", "benchmarks", "examples"], ["cluster", "dev"])],
    ids=["source", "development"],
)
def test_each_library_that_is_imported_is_declared(folders, extras):
    def plain(requirement):
        return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lists = [project["dependencies"], *map(project["optional-dependencies"].get, extras)]
    declared = {plain(requirement) for requirements in lists for requirement in requirements}
    paths = [path for folder in folders for path in (ROOT / folder).rglob("*.py")]
    libraries = {name.split(".")[0] for path in paths for name in imports_of(path)}
    providers = metadata.packages_distributions()
    for library in (
        libraries - sys.stdlib_module_names - {"tests", *MODULES, *(path.stem for path in paths)}
    ):
        assert declared & set(map(plain, providers[library])), library
