from pathlib import Path

import numpy as np
import pytest
import soundfile


def test_columns_are_matched_by_name_and_rows_stay_in_line(adaline, fruit):
    adaline("train fruit.csv")
    Path("new.csv").write_text("note;Mass;width\nbig;520;5,5\ngap;;1\nsmall;-20;0,1\n")
    result = adaline("predict design.toml new.csv")
    assert result.out == 'kind\npear\n""\nfig\n'
    assert "1 of 3 rows" in result.err
    adaline("predict design.toml new.csv -o kinds.csv")
    assert Path("kinds.csv").read_text() == result.out
    assert adaline("predict design.toml new.csv --json").json["predictions"] == [
        "pear",
        None,
        "fig",
    ]


def test_other_names_are_refused_until_mapped(adaline, fruit):
    adaline("train fruit.csv")
    Path("new.csv").write_text("g,cm\n500,5\n")
    assert "'width', 'mass'" in adaline("predict design.toml new.csv", status=2).err
    assert adaline("predict design.toml new.csv --features cm,g").out == "kind\npear\n"


@pytest.mark.parametrize(("data", "measure"), [("iris", "accuracy"), ("diabetes", "mse")])
def test_predicting_the_training_rows_gives_the_training_score(adaline, data, measure):
    trained = adaline(f"train {data} --holdout 0 --json").json["fixed"][measure]
    assert adaline(f"predict design.toml {data} --json").json[measure] == pytest.approx(trained)


def test_a_filter_is_applied_with_or_without_the_desired_signal(adaline, recordings):
    adaline(f"train {recordings}")
    assert adaline(f"predict design.toml {recordings} -o both --json").json["reduction_db"] > 40
    adaline("predict design.toml far.wav -o alone")
    assert [path.name for path in Path("alone").glob("*.wav")] == ["output.wav"]
    assert Path("alone/output.wav").read_bytes() == Path("both/output.wav").read_bytes()
    mic, output = soundfile.read("mic.wav")[0], soundfile.read("alone/output.wav")[0]
    np.testing.assert_allclose(output, mic, atol=0.005)


def test_a_predictor_needs_only_its_own_signal(adaline):
    np.save("tone.npy", np.sin(np.arange(3000) * 0.7))
    adaline("train tone.npy --taps 2")
    assert adaline("predict design.toml tone.npy -o out --json").json["reduction_db"] > 40
    assert np.load("out/error.npy").shape == (3000,)


def test_values_beyond_the_input_format_are_reported(adaline, fruit):
    adaline("train fruit.csv")
    Path("new.csv").write_text("width,mass\n5,500\n5,500000\n")
    assert "Clipped 1 of the values" in adaline("predict design.toml new.csv").err
