import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import sigmf
import soundfile
from scipy.io import savemat

from adaline.data import Reading, Signals, load
from adaline.data.loading import load_references
from adaline.data.writing import signal_writer
from adaline.errors import InputError
from adaline.options import Options, blank_design

# Multiples of 1/128, which every type of file holds exactly.
CODES = np.random.default_rng(0).normal(0, 30, (90, 4)).round().astype(int)
X, D = (CODES / 128).view(complex).T
PARTS = CODES[:, :2] / 128


def whole(recording):
    return pickle.loads(pickle.dumps(recording)).read(0, recording.length)


def written(like, samples, folder):
    path = folder / f"output{like.suffix}"
    with signal_writer(path, like, len(samples)) as write:
        assert write(samples[:7]) + write(samples[7:]) == 0
    return path


def text(*columns, head="", spell="{}".format, separator=","):
    rows = (separator.join(map(spell, row)) for row in zip(*columns, strict=True))
    return "\n".join([*filter(None, [head]), *rows]) + "\n"


def save(path, content):
    if isinstance(content, dict):
        savemat(path, content) if path.suffix == ".mat" else np.savez(path, **content)
    elif path.suffix == ".npy":
        np.save(path, content)
    elif path.suffix == ".wav":
        soundfile.write(path, content, 8001)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content.tobytes())
    return path


def save_sigmf(path, content, datatype, captures=({"core:sample_start": 0},), **fields):
    fields = {f"core:{name}": value for name, value in fields.items()}
    fields |= {"core:datatype": datatype, "core:version": "1.0.0"}
    (path.parent / fields.get("core:dataset", f"{path.stem}.sigmf-data")).write_bytes(content)
    path.write_text(json.dumps({"global": fields, "captures": captures, "annotations": []}))
    return path


def cells(template):
    return text(
        X, spell=lambda z: template.format(z.real, z.imag, "-+"[int(z.imag >= 0)], abs(z.imag))
    )


HEXES = text(*(CODES[:, :2].T * 256 & 0xFFFF), spell="{:04X}".format)
SAVINGS = {
    "a.cf32": (X.astype("<c8"), {}),
    "a.cfile": (X.astype("<c8"), {}),
    "a.fc32": (X.astype("<c8"), {}),
    "a.cs16": ((CODES[:, :2] * 256).astype("<i2"), {}),
    "a.cs8": (CODES[:, :2].astype("i1"), {}),
    "a.bin": (X.astype(">c16"), {"raw": "complex128be"}),
    "misnamed.cfile": (CODES[:, :2].astype("i1"), {"raw": "cs8"}),
    "parts.bin": ((CODES[:, :2] * 256).astype("<i2"), {"raw": "int16", "iq": True}),
    "a.npy": (X.astype("c8"), {}),
    "parts.npy": (PARTS, {"iq": True}),
    "a.npz": ({"rx": X}, {}),
    "a.mat": ({"rx": X, "fs": 1e6}, {}),
    "parts.mat": ({"rx_im": X.imag, "rx_re": X.real}, {}),
    "a.wav": (PARTS, {"iq": True}),
    "parts.txt": (text(*PARTS.T, separator=" "), {"iq": True}),
    "named.csv": (text(range(90), X.imag, X.real, head="n,Q,I"), {}),
    "numpy.txt": (cells(" ({0:.18e}{1:+.18e}j)"), {}),
    "python.txt": (text(X.tolist()), {}),
    "matlab.csv": (cells("{0}{1:+}i"), {}),
    "row.csv": (cells("{0}{1:+}i").strip().replace("\n", ","), {}),
    "display.txt": ("x =\n\n" + cells("   {0:.7f} {2} {3:.7f}i"), {}),
    "julia.txt": (cells("{0} {2} {3}im"), {}),
    "engineer.txt": (cells("{0} {2} j{3}"), {}),
    "printf.txt": (cells("{0} + {1}i"), {}),
    "cpp.txt": (cells("({0},{1})"), {}),
    "german.csv": ("rx\r\n" + cells("{0}{1:+}i").replace(".", ",").replace("\n", "\r\n"), {}),
}


@pytest.mark.parametrize("name", SAVINGS)
def test_each_form_gives_the_same_samples_and_takes_its_results_back(tmp_path, name):
    content, options = SAVINGS[name]
    reading = Reading(**options)
    task = load(save(tmp_path / name, content), capture=True, reading=reading)
    assert task.is_complex and task.desired is None
    assert np.array_equal(whole(task.reference), X[:, None])
    assert np.array_equal(task.reference.read(5, 9), X[5:9, None])

    path = written(task.reference, D, tmp_path)
    assert path.suffix == Path(name).suffix
    assert np.array_equal(whole(load(path, signal=True, reading=reading).reference), D[:, None])


@pytest.mark.parametrize("outputs", [1, 2])
@pytest.mark.parametrize("name", ["a.cs16", "a.wav", "a.mat", "a.npy", "named.csv", "python.txt"])
def test_an_equalizers_results_are_neither_clipped_nor_rounded(tmp_path, name, outputs):
    content, options = SAVINGS[name]
    capture = load(save(tmp_path / name, content), capture=True, reading=Reading(**options))
    results = np.column_stack([X, D])[:45, :outputs] * (4 + 2**-12)
    path = written(capture.reference.for_symbols(2, outputs), results.squeeze(), tmp_path)
    again = load(
        path,
        capture=True,
        reading=Reading(**options, channels=outputs if name == "a.cs16" else None),
    )
    assert np.array_equal(whole(again.reference), results)
    assert again.rate == {"a.wav": 4000, "a.mat": 5e5}.get(name)


def test_bytes_are_centred_between_two_codes(tmp_path):
    codes = np.array([0, 255, 127, 128, 3, 200] * 4, np.uint8)
    recording = load(save(tmp_path / "a.cu8", codes)).reference
    assert whole(recording)[:2, 0].tolist() == [(-255 + 255j) / 256, (-1 + 1j) / 256]
    assert recording.words.full_scale == 1
    assert written(recording, whole(recording), tmp_path).read_bytes() == codes.tobytes()


@pytest.mark.parametrize(
    ("name", "content", "iq"),
    [
        ("a.csv", HEXES, True),
        ("a.csv", "rx_i,rx_q\n" + HEXES, None),
        ("a.mem", HEXES.replace(",", "\n"), True),
    ],
    ids=["columns", "named", "in turn"],
)
def test_paired_words_go_back_as_they_came(read, tmp_path, name, content, iq):
    recording = read(name, content, iq=iq).reference
    assert np.array_equal(whole(recording)[:, 0], X * 32768)
    assert written(recording, X * 32768, tmp_path).read_text() == content
    assert recording.for_symbols(1, 1).words is None


def test_excel_leaves_out_a_zero_and_a_one(read):
    task = read("a.csv", "z\ni\n-i\n1\n3+i\n-2.5i\n1.5E-05-2i\n0\n")
    assert whole(task.reference)[:, 0].tolist() == [1j, -1j, 1, 3 + 1j, -2.5j, 1.5e-5 - 2j, 0]


@pytest.mark.parametrize(
    ("head", "name"),
    [
        ("I,Q", "a"),
        ("re,IM", "a"),
        ("Real,Imaginary", "a"),
        ("In-phase,Quadrature", "a"),
        ("rx_i,rx_q", "rx"),
        ("I_in,Q_in", "in"),
        ("RXI,RXQ", "RX"),
        ("real(x),imag(x)", "x"),
        ("I (V),Q (V)", "a"),
        ("mix_i[15:0],mix_q[15:0]", "mix"),
    ],
)
def test_columns_are_paired_by_their_names(read, head, name):
    task = read("a.csv", text(*PARTS.T, head=head))
    assert task.features == (name,)
    assert np.array_equal(whole(task.reference)[:, 0], X)


def test_pairs_are_chosen_as_channels_are_and_can_be_kept_apart(read):
    content = text(D.real, X.real, D.imag, X.imag, head="tx_i,rx_i,tx_q,rx_q")
    for choice in {"target": "tx"}, {"features": ["rx_i,rx_q"], "target": "1,3"}:
        x, d = read("a.csv", content, **choice).read()
        assert np.array_equal(x[:, 0], X) and np.array_equal(d, D)
    assert read("a.csv", content).target == "rx"
    assert read("a.csv", content, iq=False).features == ("tx_i", "rx_i", "tx_q")
    assert not read("a.csv", content, ["rx_i"], "rx_q").is_complex
    with pytest.raises(InputError, match="'tx_i', 'tx_q' are the parts of one signal"):
        read("a.csv", content, target="tx_q")


def test_a_table_may_have_columns_i_and_q(tmp_path):
    table = load(save(tmp_path / "a.csv", text(X.real, X.imag, D.real, head="i,q,y")))
    assert table.features == ("i", "q") and np.array_equal(table.inputs, PARTS)


@pytest.mark.parametrize(
    ("name", "content", "features"),
    [
        ("a.npy", np.column_stack([X, D]), ()),
        ("a.mat", {"x": X, "y": D.real}, ()),
        ("a.csv", text(X, D.real, head="x,y"), ["x"]),
        ("a.csv", text(X.real, D, head="x,y"), ()),
        ("a.txt", cells("{0} {0} {2} {3}i"), ()),
    ],
    ids=range(5),
)
def test_a_table_takes_no_complex_numbers(tmp_path, name, content, features):
    with pytest.raises(InputError, match="complex number, which a table can't hold: give --taps"):
        load(save(tmp_path / name, content), features=features)


@pytest.mark.parametrize(
    ("content", "iq", "cause"),
    [
        (text(X.real, X.imag, D.real), True, "--iq takes channels in twos"),
        (text(X.real), True, "--iq finds no two channels"),
        (text([*X[:9], "1+2k", *X]), None, "row 10 of 'column 1' holds '1+2k'"),
        (text([*X[:9], "(nan+nanj)", *X]), None, "a gap in the signal"),
        ("1.0e+03 *\n" + cells("{0} {2} {3}i"), None, "writematrix"),
    ],
    ids=range(5),
)
def test_doubtful_text_is_refused(read, content, iq, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        read("a.csv", content, iq=iq)


def test_a_capture_keeps_every_channel_and_all_its_length(tmp_path):
    antennas = save(tmp_path / "x.npy", np.column_stack([X, D, -X, -D]))
    symbols = save(tmp_path / "d.cs8", np.array([3, -1, -3, 1], "i1"))
    task = load(antennas, symbols, capture=True)
    assert (len(task), task.channels) == (90, 4)
    assert whole(task.desired).tolist() == [[3 - 1j], [-3 + 1j]]

    streams = save(tmp_path / "d.mat", {"tx": np.ones((200, 2)), "fs": 4000})
    task = load(save(tmp_path / "x.wav", PARTS), streams, capture=True)
    assert (len(task), task.rate, whole(task.desired).shape) == (90, 8001, (200, 2))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.mat", {"rx": X, "tx": D[:12]}),
        ("a.npz", {"tx_i": D[:12].real, "tx_q": D[:12].imag, "rx": X}),
        ("a.csv", text(X, [*D[:12], *[""] * 78], head="rx,tx")),
        (
            "a.csv",
            text(*PARTS[:12].T, D[:12].real, D[:12].imag, head="rx_i,rx_q,tx_i,tx_q")
            + text(*PARTS[12:].T),
        ),
    ],
    ids=range(4),
)
def test_a_short_preamble_may_lie_in_the_captures_file(tmp_path, name, content):
    task = load(save(tmp_path / name, content), capture=True, target="tx")
    assert np.array_equal(whole(task.reference), X[:, None])
    assert np.array_equal(whole(task.desired), D[:12, None])


def test_sent_symbols_are_not_taken_for_a_second_antenna(tmp_path):
    for other, name in (D, "tx"), (D.real, "level"):
        path = save(tmp_path / "a.csv", text(X, other, head=f"rx,{name}"))
        with pytest.raises(InputError, match=f"'{name}' may be no received signal"):
            load(path, capture=True)
    antennas = save(tmp_path / "a.mat", {"x1": X, "x2": D})
    assert load(antennas, path, capture=True, target="rx").features == ("x1", "x2")


def test_a_real_side_is_complex_beside_a_complex_one():
    x, d = Signals.from_arrays(X.real, D).read()
    assert x.dtype == complex and np.array_equal(x[:, 0], X.real) and np.array_equal(d, D)
    assert whole(Signals.capture(X, [1, -1]).desired).dtype == complex


def test_a_design_says_whether_channels_are_paired(tmp_path):
    stereo, named = (save(tmp_path / name, SAVINGS[name][0]) for name in ("a.wav", "named.csv"))
    design = blank_design(Options(taps=3, inputs=1, is_complex=True))
    assert np.array_equal(load(stereo, stereo, like=design).read()[1], X)
    assert np.array_equal(whole(load_references(stereo, design)[0])[:, 0], X)
    real = blank_design(Options(taps=3, inputs=2))
    assert load_references(named, real)[0].channels == ("Q", "I")


def test_raw_is_for_the_file_whose_name_gives_no_type(tmp_path):
    typed = save(tmp_path / "a.cf32", X.astype("c8"))
    bare = save(tmp_path / "a.bin", X)
    for files in (typed, bare), (bare, typed):
        x, d = load(*files, reading=Reading(raw="complex128")).read()
        assert np.array_equal(x[:, 0], X) and np.array_equal(d, X)


@pytest.mark.parametrize("kind", "rc")
@pytest.mark.parametrize(
    "part", ["f32_le", "f64_be", "i32_be", "i16_le", "u32_le", "u16_be", "i8", "u8"]
)
def test_sigmf_is_read_and_written_as_its_library_does(tmp_path, kind, part):
    bits = int(part[1:].partition("_")[0])
    numbers = (CODES + 128 * (part[0] == "u")) * 2.0 ** (bits - 8)
    stored = numbers.astype(f"{'<>'[part.endswith('be')]}{part[0]}{bits // 8}").tobytes()
    path = tmp_path / "a.sigmf-meta"
    save_sigmf(path, stored, kind + part, num_channels=2, sample_rate=2.5e6)
    task = load(path.with_suffix(".sigmf-data"), capture=True)
    samples = whole(task.reference)
    assert task.rate == 2.5e6 and np.array_equal(samples, sigmf.fromfile(path).read_samples())
    copy = sigmf.fromfile(written(task.reference, samples, tmp_path))
    assert (copy.datatype, copy.sample_rate, copy.num_channels) == (kind + part, 2.5e6, 2)
    assert copy.data_file.read_bytes() == stored


@pytest.mark.parametrize("suffix", [".sigmf", ".sigmf.gz"])
def test_a_sigmf_archive_gives_an_archive_of_floats(tmp_path, suffix):
    pair = save_sigmf(tmp_path / "a.sigmf-meta", CODES[:, :2].astype("i1").tobytes(), "ci8")
    sigmf.fromfile(pair).tofile(tmp_path / f"b{suffix}")
    capture = load(tmp_path / f"b{suffix}", capture=True).reference
    assert np.array_equal(whole(capture)[:, 0], X)
    (folder := tmp_path / "results").mkdir()
    path = written(capture.for_symbols(1, 1), 5 * D, folder)
    assert list(folder.iterdir()) == [folder / "output.sigmf"]
    assert np.array_equal(sigmf.fromfile(path).read_samples(), 5 * D)


def test_sigmf_headers_and_trailing_bytes_are_no_samples(tmp_path):
    content = b"head!" + X[:40].tobytes() + b"two" + X[40:].tobytes() + b"the end"
    segments = [
        {"core:sample_start": start, "core:header_bytes": size}
        for start, size in [(0, 5), (10, 0), (40, 3)]
    ]
    path = tmp_path / "a.sigmf-meta"
    save_sigmf(path, content, "cf64_le", segments, dataset="a.dat", trailing_bytes=7)
    recording = load(path).reference
    assert np.array_equal(whole(recording)[:, 0], X)
    assert np.array_equal(recording.read(38, 43)[:, 0], X[38:43])


def test_faults_in_sigmf_are_named(tmp_path):
    path, data = tmp_path / "a.sigmf-meta", tmp_path / "a.sigmf-data"
    for fields, cause in [
        ({"datatype": "complex"}, "core:datatype can't be 'complex'"),
        ({"datatype": "cf64_le", "sample_rate": "1M"}, "core:sample_rate is no number"),
        ({"datatype": "cf64_le", "trailing_bytes": 9999}, "don't fit its data"),
    ]:
        with pytest.raises(InputError, match=cause):
            load(save_sigmf(path, X.tobytes(), **fields))
    cut = load(save_sigmf(path, X.tobytes()[:-3], "cf64_le"))
    assert len(cut) == 89 and "cut short" in cut.notes[0]
    data.unlink()
    with pytest.raises(InputError, match=r"'a\.sigmf-data', which isn't beside it"):
        load(path)
    path.write_text("{")
    with pytest.raises(InputError, match="no SigMF that can be read"):
        load(path)
    path.rename(data)
    with pytest.raises(InputError, match=r"a\.sigmf-meta isn't beside it"):
        load(data)


def test_an_amplifier_and_a_satellite(shared_data):
    files = [shared_data / f"amplifier-{side}.csv" for side in ("in", "out")]
    for samples, path in zip(load(*files).read(), files, strict=True):
        truth = np.loadtxt(path, delimiter=",", skiprows=1).view(complex)
        np.testing.assert_allclose(samples.ravel(), truth.ravel(), rtol=1e-14)
    path = shared_data / "entrysat-2sps.cf32"
    assert np.array_equal(whole(load(path, capture=True).reference)[:, 0], np.fromfile(path, "<c8"))
