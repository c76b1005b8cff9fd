import re
from pathlib import Path

from adaline import design_file


def test_a_blank_core_is_generated_and_checked(adaline):
    line = "generate --taps 3 --input-format Q1.7 --step 2^-4 --arch folded --name lms3 --json"
    result = adaline(line).json
    assert (result["arch"], result["precision"]["input"]) == ("folded", "Q1.7")
    assert all(Path(path).exists() for path in result["files"])
    assert "module lms3" in Path("out/lms3.v").read_text()
    rtl = adaline("simulate out --samples 300 --waves w.vcd --json").json["rtl"]
    assert (rtl["mismatches"], rtl["latency"]) == (0, result["latency"])
    assert "s_axis_tdata" in Path("w.vcd").read_text()


def test_an_edited_core_fails_with_the_sample_named_and_is_kept(adaline):
    adaline("generate --inputs 2")
    core = Path("out/adaline_core.v")
    edited = re.sub(r"(target\w*\)?) - ", r"\1 + ", core.read_text())
    assert edited != core.read_text()
    core.write_text(edited)
    assert re.search(r"sample \d+, error", adaline("simulate out --samples 200", status=1).err)
    assert "--force" in adaline("generate --inputs 2", status=2).err
    assert core.read_text() == edited
    adaline("generate --inputs 2 --force")
    adaline("simulate out --samples 200")


def test_a_saved_design_is_frozen_and_simulated_on_data_in_any_column_order(adaline, fruit):
    adaline("train fruit.csv --epochs 2")
    adaline("generate design.toml --frozen")
    assert design_file.load("out/design.toml").weights == design_file.load("design.toml").weights
    lines = (",".join(line.split(",")[::-1]) for line in fruit.read_text().splitlines())
    Path("reversed.csv").write_text("\n".join(lines))
    assert adaline("simulate out reversed.csv --pauses --json").json["rtl"]["samples"] == 40


def test_a_blank_filter_is_simulated_on_recordings(adaline, recordings):
    adaline("generate --taps 4")
    assert adaline(f"simulate out {recordings} --json").json["rtl"]["samples"] == 2000


def test_a_hand_edited_design_is_built_in_place_and_left_as_it_is(adaline):
    adaline("generate --taps 2")
    path = Path("out/design.toml")
    text = "# my note\n" + path.read_text().replace('"half-even"', '"truncate"')
    path.write_text(text)
    adaline("generate out/design.toml -o out")
    assert "truncate" in Path("out/adaline_core.v").read_text()
    assert "input" in adaline("generate out/design.toml --arch folded --force", status=2).err
    assert path.read_text() == text


def test_an_older_core_in_the_folder_is_kept_and_named(adaline):
    assert "Left from" not in adaline("generate --taps 2").out
    notes = adaline("generate --taps 3 --language vhdl --json").json["notes"]
    assert notes[0].endswith("not updated: adaline_core.v, adaline_core_tb.v")
    assert Path("out/adaline_core.v").exists()


def test_a_sample_rate_picks_the_architecture(adaline):
    slow = adaline("generate --taps 64 --sample-rate 48k --device ice40-up5k --json").json
    assert (slow["arch"], slow["lanes"]) == ("folded", 1)
    assert "folded" in slow["notes"][0]
    fast = adaline("generate --taps 16 --sample-rate 50M --json").json
    assert (fast["arch"], fast["rule"]) == ("lookahead", "lms")
    assert "speed grade 6" in fast["notes"][-1]
    late = adaline("generate --taps 16 --sample-rate 50M --rule nlms --json").json
    assert (late["arch"], late["samples_per_clock"]) == ("pipelined", 1)
    assert f"up to {late['update_delay']} samples late" in late["notes"][-1]
    assert "makes about" in adaline("generate --taps 4 --sample-rate 900M", status=2).err


def test_a_faster_grade_needs_a_narrower_beat(adaline):
    line = "generate --taps 2 --rule lms --sample-rate 200M --json"
    results = [adaline(f"{line} {grade}").json for grade in ("", "--speed-grade 8")]
    facts = [(each["samples_per_clock"], each["estimate"]["speed_grade"]) for each in results]
    assert facts == [(4, 6), (2, 8)]


def test_a_delay_that_the_rate_brings_is_held_against_the_step(adaline):
    adaline("generate --taps 2 --step 2^-2 -o slow")
    notes = adaline("generate slow/design.toml --sample-rate 150M --json").json["notes"]
    assert "the step falls from 2^-2" in notes[-1]
    assert "may diverge" in adaline("generate --taps 2 --step 2^-2 --sample-rate 150M").out


def test_with_no_rate_a_core_is_folded_only_if_it_must_be(adaline):
    small, large = (
        adaline(f"generate --inputs {inputs} --device ice40-up5k --json").json for inputs in (4, 5)
    )
    assert (small["arch"], small["estimate"]["multipliers"]) == ("direct", 8)
    assert (large["arch"], large["lanes"]) == ("folded", 3)
    given = adaline("generate --inputs 5 --device ice40-up5k --arch direct --json").json
    assert (given["arch"], given["estimate"]["smallest_device"]) == ("direct", "ecp5-25k")
    assert adaline("generate out/design.toml -o again --json").json["arch"] == "direct"


def test_doctor_names_what_is_missing(adaline, hide_simulators):
    assert "(icarus)" in adaline("doctor --json").json["self_test"]
    hide_simulators()
    assert re.search(r"icarus +missing: .*install", adaline("doctor").out)
