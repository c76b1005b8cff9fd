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
    blocked = package / "engine" / "__pycache__"
    blocked.touch()  # a file, which stops root too
    assert second_output(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == 0.5


@pytest.mark.long
def test_a_changed_helper_is_never_served_from_the_cache(package):
    """The helper is a new file outside the engine, which no list of helpers could have named."""
    step, helper = package / "engine" / "step.py", package / "helper.py"
    helper.write_text("HALVINGS = 0\n")
    text = step.read_text().replace("(control >> SHRINK_SHIFT) & step.max_shrink", "HALVINGS")
    step.write_text(f"from adaline.helper import HALVINGS\n{text}")
    assert second_output(package) == 0.5
    assert list(package.glob("engine/__pycache__/*.nbc"))
    helper.write_text("HALVINGS = (1)\n")
    assert second_output(package) == 0.25


@pytest.mark.long
def test_a_whole_file_is_reused_and_a_damaged_one_replaced(package):
    assert second_output(package) == 0.5
    files = sorted(package.glob("engine/__pycache__/*.nbc"))
    written = [file.stat().st_mtime_ns for file in files]
    assert second_output(package) == 0.5
    assert [file.stat().st_mtime_ns for file in files] == written

    cut, flipped = files
    cut.write_bytes(cut.read_bytes()[:1000])
    code = bytearray(flipped.read_bytes())
    code[400:4000] = bytes(byte ^ 1 for byte in code[400:4000])
    flipped.write_bytes(code)
    assert second_output(package) == 0.5
    assert cut.stat().st_size > 1000 and flipped.read_bytes() != code
