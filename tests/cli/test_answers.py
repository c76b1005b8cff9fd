"""Default settings on synthetic inputs whose right result is known."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy import signal

from adaline import Options, design_file
from adaline.data import Signals
from adaline.planning import plan

PATH = [0.5, -0.25, 0.125, 0.0625]


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def through(x, path=PATH):
    return signal.lfilter(path, 1, x)


def save(name, **columns):
    pd.DataFrame(columns).to_csv(name, index=False)


def kinds(result):
    return [finding["kind"] for finding in result["findings"]]


def chosen(result, *names):
    """The choices, as options."""
    choices = result["choices"]
    return " ".join(f"--{n.replace(' ', '-')} {choices[n]['value']}" for n in names if n in choices)


@pytest.mark.parametrize(("x_offset", "d_offset"), [(2048, 2048), (0, 512), (-3e4, 0)])
def test_adc_codes_are_centred(adaline, rng, x_offset, d_offset):
    x = rng.normal(0, 100, 8000).round()
    save("adc.csv", ref=x_offset + x, mic=d_offset + (through(x) + rng.normal(size=8000)).round())
    result = adaline("train adc.csv --taps 8 --json").json
    assert result["coefficients"][0] == pytest.approx([*PATH, 0, 0, 0, 0], abs=0.002)
    assert result["fixed"]["final_mse"] < 1.25
    assert result["fixed"]["reduction_db"] == pytest.approx(35, abs=0.5)
    assert result["verdict"]["status"] == "good"
    assert "offsets" in result["choices"]
    assert design_file.load("design.toml").target_offset[0] == pytest.approx(d_offset, abs=2)


def echo_at(rng, lag, samples=24_000):
    """call.wav: a far end, and its echo so many samples later, with noise 40 dB down."""
    far = through(rng.normal(0, 0.15, samples + 2000), signal.firwin(31, 0.7))
    fine = signal.resample_poly(through(far), 32, 1)
    mic = np.interp((1000 + np.arange(samples) - lag) * 32, np.arange(len(fine)), fine)
    mic += rng.normal(0, mic.std() / 100, samples)
    soundfile.write("call.wav", np.c_[far[1000:][:samples], mic], 8000)


@pytest.mark.parametrize(("lag", "setting"), [(800, "bulk delay"), (-20, "delay")])
@pytest.mark.long
def test_a_response_outside_the_taps_is_found(adaline, rng, lag, setting):
    echo_at(rng, lag)
    result = adaline("run call.wav --taps 64 --arch direct --samples 2000 --no-report --json").json
    assert result["fixed"]["reduction_db"] > 35
    assert result["verdict"]["status"] == "good"
    assert abs(int(result["choices"][setting]["value"]) - abs(lag)) < 64
    response = pd.read_csv("out/response.csv", index_col=0).iloc[:, 0]
    assert response.idxmax() == lag + design_file.load("out/design.toml").target_delay
    options = chosen(result, "rule", "step", setting)
    assert adaline(f"train call.wav --taps 64 {options} --json").json["fixed"] == result["fixed"]

    stuck = adaline("train call.wav --taps 64 --delay 0 --json").json
    assert (stuck["verdict"]["status"], kinds(stuck)) == ("bad", ["wrong-delay"])
    cured = adaline(f"train call.wav --taps 64 {stuck['verdict']['cure']} --json").json
    assert cured["fixed"]["reduction_db"] > 35


@pytest.mark.parametrize("ppm", [200, -50])
def test_clock_drift_is_named_and_measured(adaline, rng, ppm):
    echo_at(rng, 10 + ppm * 1e-6 * np.arange(24_000))
    result = adaline("train call.wav --taps 64 --json").json
    assert (result["verdict"]["status"], kinds(result)) == ("doubtful", ["clock-drift"])
    way = "falls behind" if ppm > 0 else "gains on"
    assert f"{way} the reference by {abs(ppm)} ppm" in result["findings"][0]["evidence"]


def test_too_few_taps_and_swapped_files_are_named(adaline, rng):
    x = rng.normal(0, 0.1, 20_000)
    d = through(x, np.r_[np.zeros(30), rng.normal(size=40) / 8]) + rng.normal(0, 1e-3, len(x))
    save("long.csv", x=x, d=d)
    short = adaline("train long.csv --taps 16 --json").json
    assert (kinds(short), short["verdict"]["cure"]) == (["too-few-taps"], "--taps 64")
    assert adaline("train long.csv --taps 64 --json").json["verdict"]["status"] == "good"
    assert kinds(adaline("train long.csv --taps 64 --target x --json").json) == ["swapped"]


@pytest.mark.parametrize("command", ["train", "compare", "optimize", "run --samples 100"])
@pytest.mark.long
def test_nothing_to_learn_is_bad_in_every_command(adaline, rng, command):
    save("unrelated.csv", x=rng.normal(0, 0.1, 9000), d=rng.normal(0, 0.1, 9000))
    line = f"{command} unrelated.csv --taps 16" + " --no-report" * (command != "train")
    verdict = adaline(f"{line} --json").json["verdict"]
    assert [verdict[name]["status"] for name in ("job", "fixed_point")] == ["bad", "good"]
    assert (verdict["status"], verdict["rtl"] is not None) == ("bad", command.startswith("run"))
    assert adaline(line).out.splitlines()[-1] == "Verdict: bad. It doesn't do the job."


@pytest.mark.parametrize(("bias", "least"), [("", 0.99), ("--bias", 0.8)])
@pytest.mark.long
def test_a_heartbeat_survives_hum_removal(adaline, rng, bias, least):
    time = np.arange(10_000) / 1000
    beats = 600 * np.exp(-(((time % 0.8 - 0.4) / 0.015) ** 2)) + 120 * np.sin(1.7 * time)
    save("ecg.csv", lead=(2200 + beats + 250 * np.sin(2 * np.pi * 50.02 * time + 1)).round())
    save("mains.csv", sin=np.sin(2 * np.pi * 50 * time), cos=np.cos(2 * np.pi * 50 * time))
    line = f"compare mains.csv --desired ecg.csv --taps 1 {bias} --no-report --json"
    result = adaline(f"{line} -o out").json
    assert np.corrcoef(np.loadtxt("out/error.csv")[2000:], beats[2000:])[0, 1] > least
    assert result["fixed"]["reduction_db"] < 7
    assert adaline(f"{line} {chosen(result, 'rule', 'step')}").json["fixed"] == result["fixed"]
    assert "large-step" in kinds(adaline(f"{line} --rule nlms --step 1").json)


def test_a_silent_end_is_no_evidence(adaline, rng):
    x = rng.normal(0, 0.1, 20_000) * (np.arange(20_000) < 14_000)
    save("tail.csv", x=x, d=through(x))
    coarse = adaline("compare tail.csv --taps 8 --weight-format Q1.5 --no-report --json").json
    assert coarse["loss_db"] > 20
    assert (coarse["verdict"]["status"], kinds(coarse)) == ("bad", ["stall"])
    usual = adaline("compare tail.csv --taps 8 --no-report --json").json
    assert 50 < usual["fixed"]["reduction_db"] <= usual["float"]["reduction_db"] == 120
    assert usual["verdict"]["status"] == "good"


def test_a_step_far_too_small_is_named(adaline, rng):
    x = rng.uniform(-0.1, 0.1, 20_000)
    save("slow.csv", x=x, d=through(x) + rng.normal(0, 1e-4, 20_000))
    result = adaline("train slow.csv --taps 4 --step 2^-7 --json").json
    assert (result["verdict"]["status"], kinds(result)) == ("bad", ["small-step"])
    assert result["findings"][0]["cure"].startswith("--step")
    cured = adaline(f"train slow.csv --taps 4 {result['verdict']['cure']} --json").json
    assert cured["fixed"]["reduction_db"] > 49


def test_a_cure_is_whole(adaline):
    line = "train echo --rule lms --weight-format Q2.10 --rounding truncate --json"
    result = adaline(line).json
    assert {"rounding-bias", "stall"} <= set(kinds(result))
    for finding in result["findings"]:
        cured = adaline(f"{line} {finding['cure']}").json
        assert (cured["verdict"]["status"], cured["fixed"]["reduction_db"] > 36) == ("good", True)


@pytest.fixture
def quiet_and_loud(tmp_path, rng):
    x = rng.normal(size=20_000)
    for name, level in ("quiet", 0.01), ("loud", 0.2):
        soundfile.write(tmp_path / f"{name}.wav", level * np.c_[x, through(x)], 8000)


def test_an_audio_design_takes_any_sample(adaline, quiet_and_loud):
    assert adaline("train quiet.wav --taps 8 --json").json["precision"]["input"] == "Q1.15"
    assert adaline("predict design.toml loud.wav -o loud --json").json["reduction_db"] > 40


@pytest.mark.long
def test_lms_that_stands_in_for_nlms_is_stable_at_full_scale(adaline, quiet_and_loud):
    line = "run quiet.wav --taps 64 --sample-rate 30M --samples 50 --no-report --json"
    result = adaline(line).json
    reason = "no two-path core on ecp5-85k is that fast"
    assert result["choices"]["rule"] == {"value": "lms", "reason": reason}
    assert design_file.load("out/design.toml").step * 64 < 2
    assert result["verdict"]["status"] == "bad"  # at that step, so quiet a signal teaches little
    assert "--rule nlms" not in result["verdict"]["cure"]


@pytest.mark.parametrize("level_first", [1, 1e-3])
def test_default_formats_bear_a_level_step_of_60_db(adaline, rng, level_first):
    x = rng.normal(0, 0.2, 40_000) * np.repeat([level_first, 1e-3 / level_first], 20_000)
    d = through(x, [0.53, -0.27, 0.11]) + 1e-5 * rng.normal(size=len(x))
    np.save("step.npy", np.c_[x, d])
    assert adaline("compare step.npy --taps 4 -o out --no-report --json").json["loss_db"] < 0.5
    blocks = []
    real = plan(Signals.from_arrays(x, d), Options(taps=4), fixed=False)
    real.train(sink=lambda output, _: blocks.append(output))
    for part in slice(15_000, 20_000), slice(35_000, None):
        fixed, exact = ((d - y)[part].var() for y in (np.load("out/output.npy"), np.hstack(blocks)))
        assert 10 * np.log10(fixed / exact) < 0.5


def test_default_formats_bear_heavy_tails(adaline, rng):
    x = rng.lognormal(0, 2.5, (3000, 4))
    save(
        "tails.csv",
        **dict(zip("abcd", x.T, strict=True)),
        y=x @ [1, -2, 0.5, 3] + rng.normal(0, 0.1, 3000),
    )
    assert adaline("train tails.csv --json").json["loss_db"] < 0.5
    narrow = adaline("train tails.csv --input-format Q8.8 --output-format Q8.8 --json").json
    assert (narrow["loss_db"] > 10, narrow["verdict"]["status"]) == (True, "bad")


@pytest.mark.parametrize("order", ["shuffled", "gaps", "reversed", "twice"])
def test_a_data_frames_index_is_no_input(adaline, rng, order):
    table = pd.DataFrame(rng.normal(size=(600, 3)), columns=list("abc"))
    table["y"] = ["cat"] * 300 + ["dog"] * 300
    table = {"gaps": table[table.a > -0.5], "reversed": table[::-1]}.get(
        order, table.sample(frac=1, random_state=0)
    )
    table.to_csv("indexed.csv")
    if order == "twice":
        pd.read_csv("indexed.csv").to_csv("indexed.csv")
    result = adaline("train indexed.csv --json").json
    assert design_file.load("design.toml").features == ("a", "b", "c")
    assert result["fixed"]["holdout_accuracy"] < 0.62
    assert result["verdict"]["status"] == "bad"


def test_a_small_table_is_scored_on_rows_that_it_never_saw(adaline, rng):
    table = pd.DataFrame(rng.normal(size=(240, 200))).add_prefix("x")
    table.assign(y=rng.choice(["yes", "no"], 240)).to_csv("wide.csv", index=False)
    result = adaline("train wide.csv --json").json
    assert result["fixed"]["holdout_accuracy"] < 0.6 < 0.9 < result["fixed"]["accuracy"]
    assert result["verdict"]["status"] == "bad"


@pytest.mark.parametrize("options", ["", "--rule least-squares", "--update batch"])
def test_a_rare_class_is_learned(adaline, rng, options):
    a, b, c = rng.normal(size=(3, 5000))
    save("rare.csv", a=a, b=b, c=c, y=np.where(a + b > 2.9, "fault", "ok"))
    result = adaline(f"train rare.csv {options} --json").json
    assert min(result["recall"].values()) > 0.85
    assert result["verdict"]["status"] == "good"
    plain = adaline(f"train rare.csv {options} --no-balance --json").json
    assert (plain["recall"]["fault"], plain["verdict"]["status"]) == (0, "bad")
    assert plain["remarks"][0].endswith("try --balance.")
    assert "fault" in adaline("train rare.csv").out.partition("recall")[2]


def test_a_balanced_run_is_replayed_in_the_core(adaline, rng):
    a = rng.normal(size=300)
    save("rare.csv", a=a, y=np.where(a > 1.7, "fault", "ok"))
    result = adaline("run rare.csv --epochs 2 --no-report --json").json
    assert result["choices"]["balance"]["value"] == "yes"
    again = adaline("simulate out/untrained rare.csv --json").json["rtl"]
    assert (again["mismatches"], again["samples"]) == (0, result["rtl"]["samples"])


def test_a_setting_that_the_user_didnt_give_isnt_called_given(adaline):
    choices = adaline("train equalizer --rule nlms --json").json["choices"]
    assert [name for name, choice in choices.items() if choice["reason"] == "given"] == ["rule"]


def test_a_runs_report_stays_beside_its_core(adaline):
    Path("out/untrained").mkdir(parents=True)
    Path("out/report.html").write_text("the run's")
    adaline("optimize iris --epochs 3 -o out/small.toml")
    assert Path("out/report.html").read_text() == "the run's"
    assert "Loss against hardware" in Path("out/optimize-report.html").read_text()
