import pickle
import re
import tracemalloc

import numpy as np
import pytest
import soundfile
from scipy import io, sparse

from adaline.data import Reading, load
from adaline.data.writing import signal_writer
from adaline.errors import InputError

X, D, OTHER = np.random.default_rng(0).uniform(-0.5, 0.5, (3, 400))
SAVERS = {
    "4.mat": lambda path, found: io.savemat(path, found, format="4"),
    "6.mat": lambda path, found: io.savemat(path, found, oned_as="column"),
    "7.mat": lambda path, found: io.savemat(path, found, do_compression=True),
    "a.npz": lambda path, found: np.savez(path, **found),
}
CODINGS = [
    (container, subtype)
    for container in soundfile.available_formats()
    for subtype in soundfile.available_subtypes(container)
    if container not in ("RAW", "MAT4", "MAT5")
]


def rewritten(task, samples, folder):
    path = folder / f"output{task.wanted.suffix}"
    with signal_writer(path, task.wanted, len(samples)) as write:
        for block in np.array_split(samples, 3):
            write(block)
    return path


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize(
    ("found", "options", "references"),
    [
        ({"d": D, "x": X}, {}, [X]),
        ({"t": np.arange(400) / 8e3, "x": X, "y": D, "h": X[:4]}, {}, [X]),
        ({"x": X, "d": np.r_[D, 1, 2, 3]}, {"target": "d"}, [X]),
        ({"x1": X, "d": D, "x2": OTHER}, {}, [X, OTHER]),
        ({"a": D, "b": X, "e": OTHER}, {"features": ["b"], "target": "a"}, [X]),
        ({"X": np.c_[X, OTHER], "d": D}, {"features": ["X"], "target": "d"}, [X, OTHER]),
        ({"X": np.array([X, OTHER]), "d": D}, {"features": ["X 2"], "target": "d"}, [OTHER]),
        ({"both": np.array([X, D])}, {}, [X]),
        ({"logged": np.array([np.arange(400) / 8e3, X, D])}, {}, [X]),
        ({"x": np.r_[X, OTHER], "d": D}, {}, [X]),
    ],
)
def test_variables_are_chosen_by_name_in_rows_or_columns(
    tmp_path, name, found, options, references
):
    SAVERS[name](tmp_path / name, found | {"Fs": 8000})
    task = load(tmp_path / name, signal=True, **options)
    np.testing.assert_array_equal(task.read()[0].T, references)
    np.testing.assert_array_equal(task.read()[1], D)
    again = load(rewritten(task, X, tmp_path), signal=True)
    assert (again.read()[1].tolist(), again.rate, again.target) == (X.tolist(), 8000, "output")


def test_a_test_set_is_never_taken_for_more_inputs(tmp_path):
    inputs = X.reshape(100, 4)
    np.savez(tmp_path / "a.npz", X_train=inputs, y_train=D[:100], X_test=-inputs, y_test=D[300:])
    with pytest.raises(InputError, match="'X_train', 'X_test', 'y_test' may be an input"):
        load(tmp_path / "a.npz", target="y_train")
    table = load(tmp_path / "a.npz", target="y_train", features=["X_train"])
    np.testing.assert_array_equal(table.inputs, inputs)


def test_raw_bytes_may_look_like_letters(tmp_path):
    (tmp_path / "a.dat").write_bytes(b"Az09")
    assert load(tmp_path / "a.dat", reading=Reading(raw="uint8")).read()[1].tolist() == [*b"Az09"]


def test_a_lone_matrix_is_a_table_as_it_stands(tmp_path):
    io.savemat(tmp_path / "a.mat", {"data": X.reshape(10, 40)})
    np.testing.assert_array_equal(load(tmp_path / "a.mat").targets, X[39::40])


def test_a_table_from_a_struct_a_sparse_matrix_and_a_cell_array(tmp_path):
    inputs, labels = X.reshape(8, 50), np.array(["fig", "pear"] * 4, object)
    io.savemat(tmp_path / "a.mat", {"set": {"X": sparse.csc_array(inputs.T), "labels": labels}})
    table = load(tmp_path / "a.mat")
    np.testing.assert_array_equal(table.inputs, inputs)
    assert (table.classes, table.targets.tolist()) == (("fig", "pear"), [0, 1] * 4)


@pytest.mark.parametrize(
    ("found", "options", "cause"),
    [
        ({"a": X, "b": D}, {}, "name it with --target"),
        ({"x": X, "d": D, "y": D}, {}, "name them with --features"),
        ({"x": X, "d": D, "x_filt": D}, {}, "name them with --features"),
        ({"x": X, "d": D}, {"target": "mic"}, "no variable 'mic': give one of 'x', 'd'"),
        ({"cube": X.reshape(4, 10, 10), "n": 3}, {}, "no vector or matrix"),
    ],
)
def test_variables_that_leave_the_task_open_are_refused(tmp_path, found, options, cause):
    io.savemat(tmp_path / "a.mat", found)
    with pytest.raises(InputError, match=re.escape(cause)):
        load(tmp_path / "a.mat", signal=True, **options)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mat", b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM", "'-v7'"),
        ("a.mat", b"# Created by Octave 9\n# name: x\n# type: scalar\n1\n", "save -v7"),
        ("a.mat", b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM\x0e\0", "no .mat file"),
        ("a.npz", b"PK\3\4", "numpy.savez"),
        ("a.pcm", (X * 9e3).astype("i2").tobytes(), "--raw int16"),
        ("a.dat", (X * 9 + 128).astype("u1").tobytes(), "it is binary"),
        ("a.bin", bytes(4000), "it is binary"),
        ("a.csv", X.tobytes(), ".coe, .mif, ARFF"),
        ("a.pkl", pickle.dumps(X), "it is binary"),
        ("a.csv", "x,y\n1,жар\n".encode("utf-16"), "--encoding utf-16"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_other_files_are_called_what_they_are(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=re.escape(cause)):
        load(tmp_path / name)


@pytest.mark.parametrize("order", ["little", "big"])
@pytest.mark.parametrize("kind", ["int", "uint"])
@pytest.mark.parametrize("bits", [8, 16, 24, 32])
def test_raw_integers_make_the_round_trip(tmp_path, order, kind, bits):
    pairs = (np.c_[X, D] * 2**bits).astype(int) + (kind == "uint") * 2 ** (bits - 1)

    def stored(words):
        return b"".join(int(w).to_bytes(bits // 8, order, signed=kind == "int") for w in words)

    (tmp_path / "a.raw").write_bytes(stored(pairs.flat))
    reading = Reading(raw=f"{kind}{bits}{order[0]}e", channels=2)
    task = pickle.loads(pickle.dumps(load(tmp_path / "a.raw", reading=reading)))
    np.testing.assert_array_equal(np.column_stack(task.read(7, 300)), pairs[7:300])
    assert rewritten(task, pairs[:, 0] * 1.0, tmp_path).read_bytes() == stored(pairs[:, 0])


def test_raw_floats_and_a_length_that_belies_the_type(tmp_path):
    X[:3].astype("<f4").tofile(tmp_path / "a.f32")
    task = load(tmp_path / "a.f32", reading=Reading(raw="float32"))
    assert rewritten(task, task.read()[1], tmp_path).read_bytes() == X[:3].astype("<f4").tobytes()
    with pytest.raises(InputError, match="12 bytes make no whole number of float64"):
        load(tmp_path / "a.f32", reading=Reading(raw="float64"))


def test_words_beside_audio_have_its_full_scale(tmp_path):
    words = (X * 32768).astype("<i2")
    words.tofile(tmp_path / "a.pcm")
    soundfile.write(tmp_path / "b.wav", words, 8000)
    task = load(tmp_path / "b.wav", tmp_path / "a.pcm", reading=Reading(raw="int16"))
    np.testing.assert_array_equal(task.read()[0][:, 0], task.read()[1])
    assert rewritten(task, task.read()[1], tmp_path).read_bytes() == words.tobytes()


def test_all_audio_that_libsndfile_writes_is_read_as_in_one_piece(tmp_path):
    sound, tried = np.sin(np.arange(9000) ** 1.3 / 40) / 2, 0
    for container, subtype in CODINGS:
        path = tmp_path / f"{subtype}.{container.lower()}"
        try:
            soundfile.write(path, sound, 8000, subtype, format=container)
            with soundfile.SoundFile(path) as file:
                whole = file.read(file.frames)
        except (soundfile.LibsndfileError, ValueError):
            continue  # it lists more than it can write and read back
        if not len(whole):
            continue
        task = pickle.loads(pickle.dumps(load(path)))
        for start in 7001, 33, 4500:
            np.testing.assert_array_equal(
                task.read(start, start + 999)[1], whole[start:][:999], path
            )
        back = load(rewritten(task, sound, tmp_path)).read(0, 9000)[1]
        assert np.std(back - sound) < 0.05, path
        tried += 1
    assert tried > 100


def test_a_long_vorbis_file_is_read_in_order(tmp_path):
    noise = (
        np.random.default_rng(0).normal(0, 0.1, (140_000, 2))
        * (np.arange(140_000) % 999 < 99)[:, None]
    )
    soundfile.write(tmp_path / "a.ogg", noise, 8000)
    blocks = [np.column_stack(block) for block in load(tmp_path / "a.ogg").blocks(4321)]
    np.testing.assert_array_equal(np.vstack(blocks), soundfile.read(tmp_path / "a.ogg")[0])


@pytest.mark.parametrize("subtype", ["ULAW", "ALAW", "PCM_16", "PCM_U8", "PCM_32", "GSM610"])
def test_loud_results_are_clipped_and_never_wrap(tmp_path, subtype):
    soundfile.write(tmp_path / "a.wav", X, 8000, subtype)
    path = rewritten(load(tmp_path / "a.wav"), np.array([1.43, -1.43, 1, -1, 9e9]), tmp_path)
    np.testing.assert_allclose(soundfile.read(path)[0], [1, -1, 1, -1, 1], atol=0.03)


@pytest.mark.parametrize("name", ["a.wav", "a.aiff", "a.au", "a.w64", "a.rf64"])
def test_audio_that_is_shorter_than_its_header_says_is_reported(tmp_path, name):
    soundfile.write(path := tmp_path / name, X, 8000, "PCM_16")
    assert not load(path).notes
    path.write_bytes(path.read_bytes()[:-200])
    assert re.search("cut short.* 300 samples", load(path).notes[0])


@pytest.mark.parametrize("name", ["a.pcm", "a.wav", "a.gsm"])
def test_length_costs_no_memory(tmp_path, name):
    kind = {"a.pcm": ("PCM_16", None, "RAW"), "a.gsm": ("GSM610", None, "RAW")}.get(name, ())
    soundfile.write(tmp_path / name, np.resize(X, 3_000_000), 8000, *kind)
    tracemalloc.start()
    task = load(tmp_path / name, reading=Reading(raw="int16"))
    assert sum(len(d) for _, d in task.blocks()) == 3_000_000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3_000_000
