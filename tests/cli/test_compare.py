import csv
import json
from pathlib import Path

import pytest

from adaline import design_file


def test_a_sweep_goes_to_json_csv_and_the_terminal(adaline, fruit):
    line = (
        "compare fruit.csv --bits 6:8 --roundings half-even,truncate --steps 2^-6:2^-5 --no-report"
    )
    rows = adaline(f"{line} -o sweep.json --json").json["sweep"]
    assert len(rows) == 12
    assert json.loads(Path("sweep.json").read_text()) == rows
    assert adaline(f"{line} -o out --jobs 1").out.count("truncate") >= 6
    with Path("out/sweep.csv").open() as file:
        assert [float(row["loss_db"]) for row in csv.DictReader(file)] == [
            r["loss_db"] for r in rows
        ]


def test_a_finding_comes_with_an_option_that_cures_it(adaline, recordings):
    line = f"compare {recordings} --step 2^-5 --no-report --json"
    (finding, *_) = adaline(f"{line} --weight-format Q2.8").json["findings"]
    assert finding["kind"] == "stall"
    assert adaline(f"{line} {finding['cure']}").json["findings"] == []


def test_the_report_goes_in_the_working_folder_unless_that_place_is_taken(adaline):
    adaline("compare and")
    assert "adaline compare and" in Path("report.html").read_text()
    Path("report.html").write_text("mine")
    assert "No report" in adaline("compare and").out
    assert Path("report.html").read_text() == "mine"


@pytest.mark.long
def test_optimize_writes_a_design_that_generate_takes(adaline, fruit):
    result = adaline("optimize fruit.csv --max-loss-db 0.2 -o small/design.toml --json").json
    assert result["fixed"]["mse"] <= result["float"]["mse"] * 10**0.02
    q = design_file.load("small/design.toml").precision
    assert str(q.weight) == result["precision"]["weight"]
    assert q.input.bits < 16
    assert Path("small/report.html").exists()
    adaline("generate small/design.toml -o small")
    adaline("simulate small fruit.csv --samples 200")


@pytest.mark.parametrize("name", ["echo", "hum", "equalizer", "moons"])
def test_examples_need_no_options(adaline, name):
    result = adaline(f"compare {name} --no-report --json").json
    assert result["fixed"]["mse"] < result["trivial"]["mse"] / 2
    assert result["findings"] == []
