import pickle

import numpy as np
import pytest
import soundfile

from adaline.data import load
from adaline.data.writing import csv_text, signal_writer
from adaline.errors import InputError

X = np.random.default_rng(0).integers(-128, 128, 500) / 128  # exact in 8 bits
D = np.roll(X, 1)


def audio(path, samples, rate=8000, subtype="PCM_16"):
    soundfile.write(path, samples, rate, subtype)
    return path


def assert_signals(signals, x, d):
    reference, desired = signals.read()
    np.testing.assert_array_equal(reference, np.reshape(x, (len(d), -1)))
    np.testing.assert_array_equal(desired, d)


@pytest.mark.parametrize(
    ("suffix", "subtype"),
    [(".wav", kind) for kind in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")]
    + [(".flac", "PCM_24"), (".WAV", "PCM_16")],
)
def test_audio_is_read_in_blocks_and_written_in_its_own_type(tmp_path, suffix, subtype):
    x, d = (audio(tmp_path / f"{n}{suffix}", v, subtype=subtype) for n, v in (("x", X), ("d", D)))
    signals = pickle.loads(pickle.dumps(load(x, d)))
    assert_signals(signals, X, D)
    copy = tmp_path / f"copy{signals.wanted.suffix}"
    with signal_writer(copy, signals.wanted, len(signals)) as write:
        for _, block in signals.blocks(77):
            write(block)
    assert soundfile.info(copy).subtype == subtype
    assert_signals(load(x, copy), X, D)


@pytest.mark.parametrize("suffix", [".npy", ".csv", ".txt"])
def test_arrays_and_text_are_written_as_they_came(tmp_path, suffix):
    source = tmp_path / f"x{suffix}"
    (np.save if suffix == ".npy" else np.savetxt)(source, X / 3)
    signals = load(source, signal=True)
    assert signals.desired is None
    with signal_writer(tmp_path / f"y{suffix}", signals.wanted, len(X)) as write:
        for _, block in signals.blocks(77):
            write(block)
    assert_signals(load(source, tmp_path / f"y{suffix}"), X / 3, X / 3)


def test_channels_are_chosen_by_number(tmp_path):
    three = audio(tmp_path / "three.wav", np.column_stack([X, X / 2, D]))
    assert_signals(load(three), np.column_stack([X, X / 2]), D)
    assert_signals(load(three, target="1"), np.column_stack([X / 2, D]), X)
    assert_signals(load(three, target="1", features=["3"]), D, X)
    assert_signals(load(three, three, features=["2"], target="3"), X / 2, D)
    with pytest.raises(InputError, match="3 channels: choose one with --target"):
        load(three, three)


def test_an_array_may_have_its_channels_in_rows(tmp_path):
    np.save(tmp_path / "rows.npy", np.array([X, D]))
    assert_signals(load(tmp_path / "rows.npy", signal=True), X, D)


def test_a_time_column_gives_the_rate_and_is_no_reference(tmp_path):
    path = tmp_path / "scope.csv"
    rows = np.column_stack([np.arange(len(X)) / 250, X, D])
    np.savetxt(path, rows, delimiter=",", header="time (s),far,near", comments="")
    signals = load(path, signal=True)
    assert (signals.features, signals.target, signals.rate) == (("far",), "near", 250)
    assert_signals(load(path, signal=True, target="far"), D, X)


@pytest.mark.parametrize(
    "content", ["0,5\n-0,25\n1\n", "level\n0,5\n-0,25\n1,0\n", "0.5,-0.25,1\n"]
)
def test_one_channel_of_text_stays_one(tmp_path, content):
    (tmp_path / "x.csv").write_text(content)
    assert_signals(load(tmp_path / "x.csv", signal=True), [0.5, -0.25, 1], [0.5, -0.25, 1])


def test_the_longer_recording_is_cut_with_a_note(tmp_path):
    signals = load(audio(tmp_path / "x.wav", X), audio(tmp_path / "d.wav", D[:400]))
    assert_signals(signals, X[:400], D[:400])
    assert "x.wav has 500 samples and d.wav 400" in signals.notes[0]


def test_different_rates_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"8000 Hz .* 16000 Hz"):
        load(audio(tmp_path / "x.wav", X), audio(tmp_path / "d.wav", D, 16000))


@pytest.mark.parametrize("gap", ["nan", "NA", "-"])
def test_a_gap_in_text_is_refused(tmp_path, gap):
    (tmp_path / "x.csv").write_text(f"1\n5\n{gap}\n2\n7\n")
    with pytest.raises(InputError, match=r"row 3 .* gap"):
        load(tmp_path / "x.csv", signal=True)


def test_bad_recordings_are_refused_by_name(tmp_path):
    (tmp_path / "text.wav").write_text("no audio")
    with pytest.raises(InputError, match=r"text\.wav: it can't be read as audio"):
        load(tmp_path / "text.wav")
    with pytest.raises(InputError, match="no samples"):
        load(audio(tmp_path / "empty.wav", X[:0]))
    with pytest.raises(InputError, match=r"nan\.wav: .* NaN or infinity at sample 2"):
        load(audio(tmp_path / "nan.wav", [0, np.nan, 0], subtype="FLOAT")).read()


def test_text_stays_text_in_csv():
    assert csv_text(["=A1", "a,b"], [["@x", -1.5], ["-", 'say "hi"\n']]) == (
        '\'=A1,"a,b"\n\'@x,-1.5\n-,"say ""hi""\n"\n'
    )
