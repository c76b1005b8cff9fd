"""The kernels' cache, in a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import adaline

SCRIPT = "import adaline; print(adaline.AdaptiveFilter(1, 0.5).process([1, 1], [1, 1])[0][1])"


@pytest.fixture
def package(tmp_path):
    source = Path(adaline.__file__).parent
    return shutil.copytree(source, tmp_path / "adaline", ignore=shutil.ignore_patterns("__py*"))


def second_output(package, **variables):
    environment = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA")} | variables
    command = [sys.executable, "-c", SCRIPT]
    return float(subprocess.check_output(command, cwd=package.parent, env=environment))


def test_it_runs_where_no_cache_can_be_written(package):
    blocked = package / "__pycache__"
    blocked.touch()  # a file, which stops root too
    assert second_output(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == 0.5


def test_a_changed_helper_is_never_served_from_the_cache(package):
    assert second_output(package) == 0.5
    assert list(package.glob("__pycache__/*.nbc"))
    rules = package / "rules.py"
    rules.write_text(rules.read_text().replace("shrunk(q.step.factor", "shrunk(q.step.factor / 2"))
    assert second_output(package) == 0.25
