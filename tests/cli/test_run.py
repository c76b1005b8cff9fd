from pathlib import Path

import numpy as np
import pytest
import soundfile

import adaline_sim
from adaline import design_file, stability
from adaline.options import Options
from adaline_cli.jobs import running, verifying
from adaline_hdl.export import convert
from adaline_sim import programs


def test_a_table_becomes_a_verified_core(adaline, fruit):
    text = adaline("run fruit.csv -o 'my résultats'").out
    for line in ("optimum", "float", "fixed", "RTL ", "commonest class", "0 mismatches", "* both"):
        assert line in text
    folder = Path("my résultats")
    assert "adaline run fruit.csv" in (folder / "report.html").read_text()
    assert (folder / "learning-curves.png").read_bytes().startswith(b"\x89PNG")
    assert np.any(design_file.load(folder / "design.toml").weights)
    assert not np.any(design_file.load(folder / "untrained" / "design.toml").weights)


def test_banknotes(adaline, shared_data):
    result = adaline(
        "run --holdout 0 --json --no-report --samples all", shared_data / "banknote.csv"
    )
    rtl = result.json["rtl"]
    assert (rtl["simulator"], rtl["mismatches"]) == ("icarus", 0)
    assert rtl["samples"] == 1372 * result.json["epochs"]
    assert result.json["fixed"]["accuracy"] >= 0.965
    assert result.json["optimum"]["accuracy"] == pytest.approx(0.9767, abs=1e-4)
    assert (result.json["arch"], result.json["estimate"]["multipliers"]) == ("direct", 8)


def test_a_recording_is_folded_for_its_rate_by_run_and_by_train(adaline, recordings):
    ran = adaline(f"run {recordings} --samples 20 --device ice40-up5k --json --no-report").json
    assert (ran["arch"], ran["lanes"], ran["rtl"]["samples"]) == ("folded", 1, 20)
    assert (ran["estimate"]["multipliers"], ran["precision"]["coefficient_bits"]) == (3, 16)
    adaline(f"train {recordings} --device ice40-up5k")
    assert "smallest device that holds it is ice40-up5k" in adaline("generate design.toml -o b").out
    assert Path("b/adaline_core.v").read_text() == Path("out/adaline_core.v").read_text()


def test_a_fast_recording_learns_late_only_if_its_rate_is_asked_for(adaline):
    x, noise = np.random.default_rng(0).uniform(-0.5, 0.5, (2, 3000))
    soundfile.write("fast.wav", np.c_[x, x / 2 + noise / 500], 150_000_000)
    line = "train fast.wav --taps 4 --rule lms --json"
    assert "give it as --sample-rate" in adaline(line).json["notes"][-1]
    exact = design_file.load("design.toml")
    assert "learning is delayed" in adaline(f"{line} --sample-rate 150M").json["notes"][-1]
    late = design_file.load("design.toml")
    assert (exact.arch, late.arch, late.samples_per_clock) == ("direct", "pipelined", 2)
    assert late.step < stability.stable_step(late, stability.full_scale(late)) < exact.step


def test_a_folded_core_that_was_simulated_briefly_says_why(adaline, recordings, monkeypatch):
    monkeypatch.setattr(verifying, "BUDGET_SECONDS", 1e-9)
    monkeypatch.setattr(running, "_TRAINED_CHECK_SAMPLES", 10)
    monkeypatch.setattr(programs, "installed", lambda simulator: simulator == "icarus")
    result = adaline(f"run {recordings} --rule nlms --no-report --json").json
    assert f"takes {result['clocks_per_sample']} clocks a sample, so less" in result["notes"][-1]


def test_recordings_come_back_cleaned_with_their_response(adaline, recordings):
    result = adaline(f"run {recordings} --arch direct --json --no-report").json
    assert result["rtl"]["samples"] == 2000
    assert result["findings"] == []
    assert result["precision"]["input"].startswith("Q")
    mic, output, error = (
        soundfile.read(name)[0] for name in ("mic.wav", "out/output.wav", "out/error.wav")
    )
    np.testing.assert_allclose(output + error, mic, atol=2**-15)
    measured = 10 * np.log10(np.sum(mic[1500:] ** 2) / np.sum(error[1500:] ** 2))
    assert result["fixed"]["reduction_db"] == pytest.approx(measured, abs=0.05)
    assert measured > 40
    response = np.loadtxt("out/response.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(response[:, 1], [0, 0, 0.5, 0], atol=0.005)


def test_one_adaline_fails_xor_and_three_learn_it(adaline):
    assert "can't learn this" in adaline("run xor --no-report").out
    result = adaline("run xor --units 3 --json --no-report").json
    assert (result["fixed"]["accuracy"], result["rtl"]["mismatches"]) == (1, 0)


@pytest.mark.parametrize(
    "options",
    [
        "parity --units 6,3",
        "least-squares --rule least-squares",
        "and --frozen --input-format bipolar",
        "batch-table --arch pipelined --registers --name gate",
    ],
)
def test_other_learners_and_cores(adaline, options):
    result = adaline(f"run {options} --json --no-report").json
    assert result["rtl"]["complete"]
    assert result["trained_rtl"]["samples"] > 0


def test_without_icarus_myhdl_stands_in_and_says_so(adaline, hide_simulators):
    hide_simulators()
    text = adaline("run batch-table --no-report").out
    assert "0 mismatches in 132 samples" in text
    assert "file itself went unchecked" in text
    assert "install" in text
    assert "install" in adaline("run batch-table --sim icarus", status=2).err


def test_a_long_run_says_how_much_was_simulated(adaline, fruit, monkeypatch):
    monkeypatch.setattr(verifying, "BUDGET_SECONDS", 1e-9)
    monkeypatch.setattr(programs, "installed", lambda simulator: simulator == "icarus")
    text = adaline("run fruit.csv --epochs 20 --no-report").out
    assert "of the training run's 800: --samples all" in text
    assert "\n RTL " not in text
    whole = adaline("run fruit.csv --epochs 20 --no-report --samples all --json").json["rtl"]
    assert (whole["samples"], whole["complete"]) == (800, True)


@pytest.fixture
def hurried_icarus(monkeypatch):
    """Icarus runs out of time at once, and Verilator doesn't."""
    simulate = adaline_sim.simulate

    def hurried(folder, stream, simulator, seconds, **rest):
        limit = 1e-9 if simulator == "icarus" and stream else seconds
        return simulate(folder, stream, simulator, seconds=limit, **rest)

    monkeypatch.setattr(adaline_sim, "simulate", hurried)


@pytest.mark.needs("verilator", "g++")
@pytest.mark.long
def test_verilator_covers_what_icarus_had_no_time_for(adaline, fruit, hurried_icarus):
    line = "run fruit.csv --epochs 20 --no-report"
    rtl = adaline(f"{line} --json").json["rtl"]
    assert (rtl["simulator"], rtl["samples"], rtl["complete"]) == ("verilator", 800, True)
    assert [run["simulator"] for run in rtl["runs"]] == ["icarus", "verilator"]
    assert 0 < rtl["runs"][0]["samples"] < 800
    text = adaline(line).out
    assert "(icarus); the time ran out" in text and "That is the whole training run" in text
    assert not adaline(f"{line} --sim icarus --json").json["rtl"]["complete"]


def test_a_verilator_that_fails_leaves_icarus_s_verdict(
    adaline, fruit, hurried_icarus, monkeypatch
):
    for program in "verilator", "make":
        Path(program).write_text("#!/bin/sh\nexit 3\n")
        Path(program).chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=":")
    result = adaline("run fruit.csv --epochs 20 --no-report --json").json
    assert (result["rtl"]["simulator"], result["rtl"]["complete"]) == ("icarus", False)
    assert any("Verilator couldn't cover" in note for note in result["notes"])


def test_a_wrong_core_fails_the_run(adaline, monkeypatch):
    verilog = convert.verilog
    monkeypatch.setattr(convert, "verilog", lambda design: verilog(design).replace(" - ", " + "))
    result = adaline("run batch-table --json --no-report", status=1)
    assert result.json["rtl"]["mismatches"] > 0
    assert "sample 0" in result.err


def test_divergence_names_the_bound_and_writes_nothing(adaline):
    result = adaline("run batch-table --step 0.1 --json", status=1)
    assert "0.0876" in result.err
    assert [finding["kind"] for finding in result.json["findings"]] == ["divergence"]
    assert not Path("out").exists()


def test_the_main_job_is_one_silent_call(tmp_path, capsys):
    outcome = running.run("and", tmp_path, Options(epochs=20), report=False).require()
    assert outcome.check.verdict.samples == 80
    assert tmp_path / "adaline_core.v" in outcome.files
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(("samples", "idle"), [(30, 10), (40, 0)])
@pytest.mark.long
def test_the_verdict_says_if_some_taps_were_never_exercised(adaline, recordings, samples, idle):
    line = f"run {recordings}0 --arch direct --samples {samples} --no-report --json"
    result = adaline(line).json
    assert result["rtl"]["idle_taps"] == idle
    status, text = result["verdict"]["rtl"].values()
    assert (status, "last 10 taps" in text) == (("doubtful", True) if idle else ("good", False))
