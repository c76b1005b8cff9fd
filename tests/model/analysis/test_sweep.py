import csv
import io
import json
import socket
from dataclasses import replace

import numpy as np
import pytest

from adaline.analysis import cluster
from adaline.analysis.sweep import parse_bits, parse_steps, sweep
from adaline.comparison import compare
from adaline.errors import InputError
from adaline.formats import Precision
from tests.model.analysis.tasks import example_plan, truncation_plan

GRID = {"bits": range(8, 24), "steps": [2**-7, 2**-5], "roundings": ["half-even", "truncate"]}


@pytest.fixture(scope="module")
def filter_plan():
    return truncation_plan()


@pytest.fixture(scope="module")
def on_one_core(filter_plan):
    return sweep(filter_plan, **GRID, jobs=1)


def test_truncation_costs_about_six_weight_bits(filter_plan):
    points = sweep(filter_plan, range(12, 33), roundings=["half-even", "truncate"]).points
    errors = {(p.rounding, p.bits): 10 * np.log10(p.fixed.final_mse) for p in points}
    assert errors["half-even", 18] == pytest.approx(-60, abs=1)
    assert errors["truncate", 18] < -30 and errors["truncate", 18] > -50
    rounded, truncated = (
        min(p.bits for p in points if p.rounding == mode and p.loss_db < 1)
        for mode in ("half-even", "truncate")
    )
    assert 5 <= truncated - rounded <= 7


def test_a_point_is_what_compare_gives_for_its_formats():
    plan = example_plan("iris")
    (point,) = sweep(plan, [10], roundings=["half-up"], vary="all").points
    assert point.precision == Precision("Q4.6", "Q2.8", "Q4.6", 10, "half-up")
    alone = compare(replace(plan, design=replace(plan.design, precision=point.precision)))
    for swept, run in (point.float, alone.float), (point.fixed, alone.fixed):
        assert (swept.mse, swept.accuracy) == (run.score.mse, run.score.accuracy)
    assert point.loss_db == alone.loss_db


def test_threads_change_nothing(filter_plan, on_one_core):
    assert sweep(filter_plan, **GRID, jobs=2) == on_one_core


def test_processes_change_nothing(monkeypatch):
    monkeypatch.setattr("adaline.analysis.sweep.PROCESSES_FROM_EPOCHS", 0)
    plan = example_plan("wine")
    assert sweep(plan, range(6, 18), jobs=2) == sweep(plan, range(6, 18), jobs=1)


def test_points_that_cannot_run_keep_their_rows():
    result = sweep(example_plan("iris"), [3, 12], [2**-5, 4], vary="data")
    rows = json.loads(result.text(".json"))
    assert [row["remark"] for row in rows] == [
        "the input's range alone takes 4 bits",
        "",
        "the input's range alone takes 4 bits",
        "float diverges",
    ]
    assert [row["fixed_accuracy"] is not None for row in rows] == [False, True, False, False]
    as_text = [{key: "" if v is None else str(v) for key, v in row.items()} for row in rows]
    assert list(csv.DictReader(io.StringIO(result.text(".csv")))) == as_text


def test_lists_and_ranges_are_read():
    assert parse_bits("6:9") == (6, 7, 8, 9)
    assert parse_bits("8, 12,16:24:4,8") == (8, 12, 16, 20, 24)
    assert parse_steps("2^-8:2^-6,0.01") == (2**-8, 2**-7, 2**-6, 0.01)


@pytest.mark.parametrize("text", ["", "six", "6:", "1:8", "6:1000000000", "6:9:0", "6:9:1:1"])
def test_bad_bits_are_refused(text):
    with pytest.raises(InputError):
        parse_bits(text)


@pytest.mark.parametrize("text", ["", "0:1", "-1", "nan", "1:inf"])
def test_bad_steps_are_refused(text):
    with pytest.raises(InputError):
        parse_steps(text)


@pytest.fixture
def local_cluster():
    distributed = pytest.importorskip("distributed")
    private = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **private) as started:
        yield started


@pytest.mark.long
def test_a_cluster_changes_nothing_even_if_a_worker_dies(filter_plan, on_one_core, local_cluster):
    address = local_cluster.scheduler_address
    assert sweep(filter_plan, **GRID, scheduler=address) == on_one_core

    nanny, unfinished = next(iter(local_cluster.workers.values())), []

    def kill_midway(done, total):
        if done == 4:
            tasks = list(local_cluster.scheduler.tasks.values())
            unfinished.extend(task for task in tasks if task.state != "memory")
            nanny.status = type(nanny.status).closing_gracefully  # so that it isn't restarted
            local_cluster.sync(nanny.process.process.kill)

    assert sweep(filter_plan, **GRID, scheduler=address, progress=kill_midway) == on_one_core
    assert unfinished
    assert len(local_cluster.scheduler.workers) == 1


def test_a_missing_scheduler_is_named(filter_plan, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "WAIT_SECONDS", 0.2)
    with socket.socket() as deaf:  # our own port, on which nothing listens
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            sweep(filter_plan, [8], scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
