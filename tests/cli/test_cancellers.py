"""The commands on a call with double talk, and on hum with no reference."""

import re

import numpy as np
import pandas as pd
import pytest
import soundfile

from adaline import Options, design_file
from adaline.comparison import compare
from adaline.data import load
from adaline.planning import plan
from adaline_cli import plots
from tests.cli.test_answers import kinds
from tests.model import echo_scenes as scenes
from tests.model.test_hum import band_db, hum_at
from tests.model.test_two_path import FAR, LINE, NEAR

QUICK = "-o out --no-report --json"


def save_call(near_db):
    scene = scenes.mixed(FAR, NEAR, LINE, near_db=near_db, onset=8)
    soundfile.write("call.wav", np.c_[scene.far, scene.mic], scenes.RATE)
    return scene


@pytest.mark.parametrize("near_db", [None, 0])
def test_audio_gets_the_two_path_rule_whether_or_not_anyone_talks(adaline, near_db):
    scene = save_call(near_db)
    result = adaline(f"compare call.wav --taps 64 {QUICK}").json
    assert (result["choices"]["rule"]["value"], result["verdict"]["status"]) == ("two-path", "good")
    left = scene.echo - soundfile.read("out/output.wav")[0]
    assert scenes.reduction(scene.echo, left, slice(64_000, 96_000)) > 45

    cancelled, kept = result["remarks"]
    assert float(re.search(r"fall by (\S+) dB", cancelled)[1]) == pytest.approx(42, abs=2)
    talk = re.search(r"a talker or a noise at (\S+) to (\S+) seconds", kept)
    spans = talk and list(map(float, talk.groups()))
    assert spans == (None if near_db is None else pytest.approx([8, 12], abs=0.3))


@pytest.mark.parametrize("trouble", ["the path changes sign", "the talker is 30 dB louder"])
def test_what_no_fixed_filter_fits_brings_no_false_delay(adaline, trouble):
    far, settings = (
        FAR[:64_000],
        {"near_db": 30} if "talker" in trouble else {"new_response": -LINE},
    )
    scene = scenes.mixed(
        far / 32, NEAR[:16_000].repeat(2), LINE, onset=4 - 0.5 * ("talker" in trouble), **settings
    )
    soundfile.write("call.wav", np.c_[scene.far, scene.mic], scenes.RATE)
    result = adaline("train call.wav --taps 64 --json").json
    assert not {"delay", "bulk delay"} & result["choices"].keys()
    assert (result["choices"]["rule"]["value"], result["verdict"]["status"]) == ("two-path", "good")
    assert ("a talker" in result["remarks"][1]) == ("talker" in trouble)


@pytest.mark.parametrize(("echo_goes_on", "status"), [(True, "good"), (False, "bad")])
def test_a_loud_talker_who_has_the_last_word_does_not_decide_the_verdict(
    adaline, echo_goes_on, status
):
    """Where the echo turns into one that no filter fits, the guard hears a talker too."""
    far, last = FAR[:80_000] / 32, slice(48_000, None)
    scene = scenes.mixed(far, NEAR, LINE, near_db=30 if echo_goes_on else None, onset=6)
    mic = scene.mic.copy()
    if not echo_goes_on:
        mic[last] = scene.mic[last][::-1]
    soundfile.write("call.wav", np.c_[scene.far, mic], scenes.RATE)
    result = adaline("train call.wav --taps 64 --rule two-path --json", status=None).json
    assert result["verdict"]["status"] == status


def test_another_rule_is_taken_where_the_data_shows_it_better(adaline):
    scene = scenes.hard_scenes(FAR[:64_000], LINE, seed=5)["a new tone each second"]
    soundfile.write("tones.wav", np.c_[scene.far, scene.mic], scenes.RATE)
    rule = adaline("train tones.wav --taps 64 --json").json["choices"]["rule"]
    assert rule["value"] != "two-path"
    assert float(re.search(r"two-path left (\S+) dB more", rule["reason"])[1]) > 1


@pytest.mark.parametrize("option", ["--bias", "--leak 2^-20", "--arch pipelined", "--step 2^-6"])
def test_an_option_that_two_path_lacks_still_gets_a_rule(adaline, recordings, option):
    assert (
        adaline(f"train {recordings} {option} --json").json["choices"]["rule"]["value"]
        != "two-path"
    )


@pytest.mark.parametrize("rule", ["--rule nlms", "--rule nlms --step 0.5", "--step 2^-4"])
@pytest.mark.long
def test_a_rule_that_learns_from_the_talker_is_told_so(adaline, rule):
    save_call(near_db=0)
    result = adaline(f"train call.wav --taps 64 {rule} --json").json
    assert "double-talk" in kinds(result) and result["verdict"]["status"] != "good"
    cured = adaline(f"train call.wav --taps 64 {rule} {result['verdict']['cure']} --json").json
    assert cured["verdict"]["status"] == "good"
    save_call(near_db=None)
    assert "double-talk" not in kinds(adaline(f"train call.wav --taps 64 {rule} --json").json)


def test_a_256_tap_canceller_with_registers_is_chosen_for_an_up5k(adaline):
    line = "generate --taps 256 --rule two-path --registers --sample-rate 8k --device ice40-up5k"
    core = adaline(f"{line} --json").json
    assert (core["arch"], core["lanes"], core["rule"]) == ("folded", 1, "two-path")


def test_the_plot_shows_the_reduction_and_marks_where_learning_was_held():
    upper, lower = plots.reduction(compare(plan(load("double-talk"), Options(taps=32)))).axes
    time, reduction = lower.lines[0].get_data()
    talk = (time > 2) & (time < 4)
    assert np.median(reduction[talk]) < 10 and np.median(reduction[time > 4]) > 35
    shaded = upper.collections[0].get_paths()
    held = np.array([any(path.contains_point((t, 0.5)) for path in shaded) for t in time])
    assert held[talk].mean() > 0.7 and held[time < 1].mean() < 0.3


@pytest.mark.long
def test_a_recorded_ecg_loses_its_hum_and_keeps_its_beats(adaline, shared_data):
    path = shared_data / "ecg50hz.csv"
    result = adaline(f"run --hum 50 --sample-rate 1k --samples 300 {QUICK}", path).json
    noisy, cleaned = np.loadtxt(path), np.loadtxt("out/error.csv")
    assert band_db(noisy, 49.5, 50.5) - band_db(cleaned, 49.5, 50.5) > 28
    assert abs(band_db(noisy, 1, 40) - band_db(cleaned, 1, 40)) < 0.2
    assert result["verdict"]["status"] == "good" and "49.95 Hz" in result["remarks"][0]


def save_leads(name, hertz=50.1, sizes=(300, 0, 100)):
    hum = hum_at(hertz, 1000, sizes)
    wanted = 80 * np.sin(np.arange(len(hum)) / 99) + np.random.default_rng(0).normal(size=len(hum))
    leads = {"noisy": (2048 + wanted + hum).round(), "other": wanted[::-1]}
    pd.DataFrame(leads).to_csv(name, index=False)
    return hum, wanted


def falls_db(hum, wanted):
    left = np.loadtxt("out/error.csv") - wanted
    return 10 * np.log10(hum[2000:].var() / left[2000:].var())


@pytest.mark.long
def test_hum_works_in_every_command(adaline):
    known, data = save_leads("leads.csv"), "leads.csv --hum 50 --sample-rate 1k --target noisy"
    for command in "compare", "run --samples 200":
        assert adaline(f"{command} {data} {QUICK} --force").json["verdict"]["status"] == "good"
        assert falls_db(*known) > 30
    adaline(f"optimize {data} -o small.toml --no-report")
    adaline(f"train {data} --trace steps.csv")
    assert pd.read_csv("steps.csv").columns[5:7].tolist() == [
        "w sine 50 Hz[0]",
        "w cosine 50 Hz[0]",
    ]

    adaline("generate design.toml --registers --sample-rate 1k -o core")
    assert adaline(f"simulate core {data} --samples 400 --json").json["rtl"]["mismatches"] == 0
    known = save_leads("later.csv", 49.8, (200, 20, 50))
    adaline("predict small.toml later.csv --hum 50 -o out --force")
    assert falls_db(*known) > 25
    assert "--sample-rate" in adaline("generate design.toml --sample-rate 2k", status=2).err
    adaline("generate --hum 60 --sample-rate 48k -o blank")
    assert design_file.load("blank/design.toml").harmonics == 5


@pytest.mark.parametrize(
    ("options", "hertz", "sizes", "kind"),
    [
        ("--hum 50", 60, (300, 0, 100), "wrong-mains"),
        ("--hum 50", 51.3, (300,), "wrong-mains"),
        ("--hum 50 --step 2^-2", 50, (300, 0, 100), "large-step"),
        ("--hum 50 --step 2^-14", 50, (300, 0, 100), "small-step"),
        ("--hum 50 --harmonics 1", 50, (300, 0, 100), "too-few-harmonics"),
    ],
)
def test_what_keeps_hum_from_going_is_named_with_a_cure(adaline, options, hertz, sizes, kind):
    known = save_leads("leads.csv", hertz, sizes)
    line = f"compare leads.csv --sample-rate 1k --target noisy {options} {QUICK}"
    result = adaline(line).json
    assert kind in kinds(result) and result["verdict"]["status"] != "good"
    assert adaline(f"{line} {result['verdict']['cure']}").json["verdict"]["status"] == "good"
    assert falls_db(*known) > 30


@pytest.mark.parametrize(
    "sizes", [(0, 300, 0, 100), (300, 0, 0, 0, 0, 0, 0, 0, 60), (0, 0, 0, 0, 200, 0, 99)]
)
def test_the_harmonics_and_the_one_to_follow_come_from_the_data(adaline, sizes):
    known = save_leads("leads.csv", sizes=sizes)
    adaline(f"compare leads.csv --hum 50 --sample-rate 1k --target noisy {QUICK}")
    assert falls_db(*known) > 25


def test_a_gap_in_another_lead_is_no_fault(adaline):
    known = save_leads("leads.csv")
    leads = pd.read_csv("leads.csv")
    leads.loc[7, "other"] = None
    leads.to_csv("leads.csv", index=False)
    adaline(f"compare leads.csv --hum 50 --sample-rate 1k --target noisy {QUICK}")
    assert falls_db(*known) > 30


def test_a_signal_with_no_hum_gets_a_bad_verdict(adaline):
    save_leads("leads.csv")
    result = adaline("train leads.csv --hum 50 --sample-rate 1k --target other --json").json
    assert result["verdict"]["status"] == "bad" and "No hum" in result["verdict"]["job"]["text"]


@pytest.mark.parametrize("rate", [128, 250, 192_000])
def test_the_defaults_and_the_verdict_hold_at_far_rates(adaline, rate):
    """At the first two, the third harmonic is an alias."""
    time = np.arange(6 * rate) / rate
    wanted = 0.4 * np.exp(-(((time % 0.83 - 0.3) / 0.04) ** 2))
    hum = 0.2 * np.sin(2 * np.pi * 50.1 * time) + 0.05 * np.sin(2 * np.pi * 150.3 * time)
    np.save("lead.npy", wanted + hum)
    result = adaline(f"compare lead.npy --hum 50 --sample-rate {rate} {QUICK}").json
    left = np.load("out/error.npy") - wanted
    assert hum.var() / left[3 * rate :].var() > 10**2
    assert result["verdict"]["status"] == "good"


def test_hum_of_both_mains_is_not_called_good(adaline):
    np.save("both.npy", hum_at(50, 1000, [0.1]) + hum_at(60, 1000, [0.1]))
    result = adaline("train both.npy --hum 50 --sample-rate 1k --json").json
    assert "60 Hz as well" in result["findings"][0]["evidence"]


def test_a_recording_has_its_own_rate(adaline):
    soundfile.write("buzz.wav", hum_at(60.05, 8000, seconds=4), 8000)
    adaline(f"compare buzz.wav --hum 60 {QUICK}")
    assert soundfile.read("out/error.wav")[0][24_000:].std() < 0.005
    refusal = adaline("train buzz.wav --hum 60 --sample-rate 1k", status=2).err
    assert "8000" in refusal and "leave --sample-rate out" in refusal
