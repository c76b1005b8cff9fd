import csv
import io
from pathlib import Path

import numpy as np
import pytest

from adaline import design_file


def test_the_trace_is_the_hand_calculation(adaline):
    printed = adaline("train batch-table --float --trace -").out
    adaline("train batch-table --float --trace steps.csv")
    assert Path("steps.csv").read_text() == printed
    rows = list(csv.DictReader(io.StringIO(printed)))
    assert len(rows) == 4 * 33
    assert float(rows[0]["error"]) == pytest.approx(-1.3)
    for row, weights in (rows[3], (0.175, 0.12)), (rows[-1], (0.371180, -0.527104)):
        assert (float(row["w x1"]), float(row["bias"])) == pytest.approx(weights, abs=1e-6)


def test_least_squares_gives_weights_for_a_core(adaline):
    result = adaline("train least-squares --rule least-squares --json").json
    np.testing.assert_allclose(result["least_squares"]["P"], [1 / 3, 0, 0], atol=1e-12)
    assert design_file.load("design.toml").weights == ((3, -2, -2),)


def test_options_are_read_as_people_write_them(adaline, fruit):
    adaline("train fruit.csv --step 2^-6 --update 8 --holdout 25% --init 0.5,-1,0 --epochs 2")
    design = design_file.load("design.toml")
    assert (design.step, design.update, design.recipe.holdout) == (2**-6, 8, 0.25)
    assert (design.rule, design.recipe.halvings) == ("lms", 0)


def test_a_tolerance_stops_training_and_says_so(adaline, fruit):
    assert "reached the error tolerance" in adaline("train fruit.csv --tolerance 0.2").out


def test_what_was_left_out_is_shown(adaline, fruit):
    fruit.write_text("".join(f"2024-01-02,{line}\n" for line in fruit.read_text().splitlines()))
    assert "(dates)" in adaline("train fruit.csv").out
    assert "(dates)" in adaline("train fruit.csv --json").json["notes"][0]


def test_plots_for_teaching(adaline):
    adaline("train batch-table --plots plots")
    assert {path.name for path in Path("plots").glob("*.png")} == {
        "error-surface.png",
        "decision-regions.png",
    }


@pytest.mark.parametrize(
    "content", ["a,b,y\n1,7,p\n2,7,p\n3,7,q\n4,7,q\n", "a,b,c,d,y\n1,2,3,4,p\n2,1,5,0,q\n"]
)
def test_constant_columns_and_more_columns_than_rows_are_learned(adaline, content):
    Path("odd.csv").write_text(content)
    assert adaline("train odd.csv --json").json["fixed"]["accuracy"] == 1
