"""Bad days, most of them in a process of its own."""

import os
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest


def start(line, limit=None, **environment):
    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job would ignore it
        if limit:
            resource.setrlimit(limit[0], (limit[1], limit[1]))

    return subprocess.Popen(
        [sys.executable, "-m", "adaline_cli", *shlex.split(line)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | environment,
        preexec_fn=prepare,
    )


def finish(process, status):
    error = process.communicate(timeout=120)[1]
    assert process.returncode == status, error
    assert error.count("\n") == bool(status), error
    return error


@pytest.mark.parametrize(
    "line",
    [
        "train fruit.csv -o fruit.csv",
        "train fruit.csv --trace fruit.csv",
        "compare fruit.csv --bits 8 -o fruit.csv",
        "optimize fruit.csv -o fruit.csv",
        "predict design.toml fruit.csv -o fruit.csv",
        "predict design.toml fruit.csv -o design.toml",
        "run fruit.csv --waves fruit.csv",
    ],
)
def test_no_command_overwrites_its_input(adaline, fruit, snapshot, line):
    adaline("train fruit.csv --epochs 1")
    before = snapshot(".")
    assert "is an input" in adaline(line, "--force", status=2).err
    assert snapshot(".") == before


def test_an_earlier_result_is_not_overwritten_while_it_is_the_input(adaline, recordings, snapshot):
    adaline(f"compare {recordings} -o out --no-report")
    before = snapshot("out")
    adaline("compare far.wav --desired out/error.wav --taps 4 -o out --no-report", status=2)
    assert snapshot("out") == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.long
def test_an_interruption_stops_the_simulator_and_changes_nothing(adaline, snapshot, number):
    adaline("generate --taps 2")
    before = snapshot("out")
    for folder in "bin", "scratch":
        Path(folder).mkdir()
    spy, mark = Path("bin/vvp").resolve(), Path("pid").resolve()
    spy.write_text(f'#!/bin/sh\necho $$ > "{mark}"\nexec "{shutil.which("vvp")}" "$@"\n')
    spy.chmod(0o755)
    process = start(
        "run and --epochs 20000 --samples all",
        PATH=f"{spy.parent}{os.pathsep}{os.environ['PATH']}",
        TMPDIR=str(Path("scratch").resolve()),
    )
    while process.poll() is None and not (mark.exists() and mark.read_text()):
        time.sleep(0.02)
    process.send_signal(number)
    assert "interrupted" in finish(process, 128 + number)
    with pytest.raises(ProcessLookupError):
        os.kill(int(mark.read_text()), 0)
    assert snapshot("out") == before
    assert not snapshot("scratch")


def test_a_call_that_python_cannot_interrupt_is_stopped_too(adaline, snapshot):
    Path("sitecustomize.py").write_text(
        "import hashlib, pathlib\n"
        "from adaline_cli.jobs import running\n"
        "def stuck(*_, **__):\n"
        "    pathlib.Path('began').touch()\n"
        "    hashlib.pbkdf2_hmac('sha256', b'', b'', 2**31 - 1)\n"
        "running.planned = stuck\n"
    )
    process = start("run and -o new/out", PYTHONPATH=".")
    while process.poll() is None and not Path("began").exists():
        time.sleep(0.02)
    time.sleep(0.1)
    process.terminate()
    assert "interrupted" in finish(process, 128 + signal.SIGTERM)
    assert not Path("new").exists()


def test_the_next_run_removes_a_killed_runs_draft_but_no_live_one(adaline):
    process = start("run and --epochs 20000 --samples all")
    while process.poll() is None and not list(Path("out").glob(".adaline-*/work")):
        time.sleep(0.02)
    (draft,) = Path("out").glob(".adaline-*/")
    adaline("generate --taps 2")
    assert draft.exists()
    process.kill()
    process.communicate()
    adaline("generate --taps 2")
    assert not draft.exists()


def test_a_full_disk_is_not_blamed_on_the_simulator(adaline):
    adaline("generate --taps 2")
    error = finish(start("simulate out", (resource.RLIMIT_FSIZE, 25_000)), 2)
    assert "no room" in error and "icarus" not in error


def test_doctor_needs_no_sighup(adaline, monkeypatch):
    monkeypatch.delattr(signal, "SIGHUP")
    assert "0 mismatches" in adaline("doctor").out


@pytest.mark.parametrize("line", ["generate --taps 3", "compare echo -o out --no-report"])
def test_a_full_disk_leaves_earlier_output_whole(adaline, snapshot, line):
    adaline(line)
    before = snapshot("out")
    error = finish(start(f"{line} --step 2^-6", (resource.RLIMIT_FSIZE, 8_000)), 2)
    assert "too large" in error or "disk" in error
    assert snapshot("out") == before


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize(
    ("line", "cause"),
    [("generate --taps 1000000000", "16,384"), ("run people.csv", "like an ID")],
)
def test_oversized_requests_are_refused_in_a_gigabyte(adaline, line, cause):
    Path("people.csv").write_text("age,who\n" + "".join(f"{n % 90},p{n}\n" for n in range(100_000)))
    assert cause in finish(start(line, (resource.RLIMIT_AS, 1 << 30), OPENBLAS_NUM_THREADS="1"), 2)


@pytest.mark.long
def test_two_runs_into_one_folder_leave_a_core_that_matches_its_design(adaline):
    for process in [start(f"run {name} --epochs 5 --no-report") for name in ("and", "parity")]:
        finish(process, 0)
    adaline("simulate out --samples 100")


def test_an_ascii_terminal_gets_no_traceback(adaline, fruit):
    fruit.write_text(fruit.read_text().replace("pear", "pêche"), "utf-8")
    finish(start("train fruit.csv", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0"), 0)
    assert "pêche" in Path("design.toml").read_text("utf-8")
