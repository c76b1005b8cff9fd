"""Equalizers through the commands."""

import numpy as np
import pytest

from tests.model.modem_scenes import gaussian, mer_db
from tests.model.test_equalizer import SENT, X


def test_a_saved_equalizer_learns_another_capture_or_fails(adaline):
    for name, values in {
        "rx": X,
        "turned": 1j * X[100:],
        "tx": SENT,
        "preamble": SENT[:500],
    }.items():
        np.save(name, values)
    np.save("noise", gaussian(np.random.default_rng(0), 2000))
    trained = adaline("train rx.npy --desired preamble.npy --constellation QAM16 --json").json
    assert (trained["fixed"]["ser"], trained["verdict"]["status"]) == (None, "good")

    scores = adaline("predict design.toml turned.npy --desired tx.npy -o again --json").json
    assert scores["ser"] == 0
    assert scores["mer_db"] == pytest.approx(
        mer_db(np.load("again/output.npy"), SENT[100:]), abs=0.1
    )
    assert scores["mer_db"] > trained["fixed"]["mer_db"] - 1
    assert "the eye stays closed" in adaline("predict design.toml noise.npy", status=1).err
    assert "name a folder" in adaline("predict design.toml rx.npy -o out.npy", status=2).err


def test_the_feedback_taps_are_listed(adaline):
    assert "symbol[3]" in adaline("train backplane").out


def test_an_equalizers_setting_asks_for_its_constellation(adaline):
    np.save("rx", X)
    assert "give --constellation" in adaline("train rx.npy --samples-per-symbol 2", status=2).err


def test_a_satellites_downlink_opens_blind(adaline, shared_data):
    capture = shared_data / "entrysat-2sps.cf32"
    line = "--constellation bpsk --taps 11 --samples-per-symbol 2 --no-report -o out --json"
    assert adaline(f"compare {capture} {line}").json["verdict"]["status"] == "good"
    output = np.fromfile("out/output.cf32", np.complex64).real
    assert -10 * np.log10(np.mean((abs(output[len(output) // 2 :]) - 1) ** 2)) > 25.3
