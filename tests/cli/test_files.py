"""Engineers' files, from the command line to the known answer."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy import io

from adaline import design_file
from adaline.course import training_streams
from adaline.data import Reading, load
from tests.model.data.word_files import SAVINGS, TAPS, hexes, ila, lines, signals

X, D = signals(16)


def save_pair(name, bits, x, d):
    suffix = Path(name).suffix
    for stem, words in ("x", x), ("d", d):
        Path(stem + suffix).write_text(SAVINGS[name](words, bits).lower(), newline="\r\n")
    return f"x{suffix} --desired d{suffix} --taps 4"


def learned(adaline, data, tolerance=1e-3):
    assert adaline(f"compare {data} -o out --no-report --json").json["verdict"]["status"] == "good"
    response = np.loadtxt("out/response.csv", delimiter=",", skiprows=1)[:, 1]
    np.testing.assert_allclose(response, TAPS, atol=tolerance)


def core_words(design_path, *data):
    stream = next(training_streams(design_file.load(design_path), load(*data)))
    return stream.inputs[:, 0].tolist(), stream.targets[:, 0].tolist()


@pytest.mark.parametrize("bits", [8, 12, 16, 24, 32])
@pytest.mark.parametrize("name", ["hex.mem", "prefixed.hex", "hex.coe", "hex.mif", "bits.txt"])
def test_words_give_the_four_taps_and_go_back_as_words(adaline, name, bits):
    x, d = signals(bits)
    learned(adaline, save_pair(name, bits, x, d), max(2.0 ** (1 - bits), 1e-3))
    output, error = (
        load(f"out/{stem}{Path(name).suffix}", signal=True) for stem in ("output", "error")
    )
    assert output.wanted.words.bits == bits
    assert abs(output.read()[1] - d)[-500:].max() <= max(1, 2 ** (bits - 20))
    assert abs(output.read()[1] + error.read()[1] - d).max() <= max(0, 2 ** (bits - 24) - 1)


@pytest.mark.parametrize(("options", "status"), [("", "good"), ("--weight-format Q1.11", "bad")])
def test_rounding_to_the_files_words_is_measured_but_no_fault(adaline, options, status):
    data = save_pair("hex.mem", 16, X, np.floor(np.convolve(X, TAPS)[: len(X)]).astype(int))
    result = adaline(f"compare {data} {options} --json").json
    assert (result["loss_db"] > 1, result["verdict"]["status"]) == (True, status)


@pytest.mark.parametrize("bits", [24, 32])
def test_small_words_in_a_wide_file(adaline, bits):
    learned(adaline, save_pair("hex.mem", bits, X, D))


@pytest.mark.parametrize(
    ("bits", "options", "formats"),
    [
        (12, "", ("Q1.11", "Q1.11")),
        (4, "", ("Q1.3", "Q1.3")),
        (16, "--input-format Q14.2", ("Q14.2", "Q14.2")),
        (24, "", ("Q1.23", "Q1.23")),
        (16, "--input-format Q4.12", ("Q4.12", "Q4.12")),
        (16, "--input-format Q1.15 --output-format Q2.14", ("Q1.15", "Q2.14")),
        (32, "--rule lms", ("Q1.31", "Q1.31")),
    ],
)
def test_the_files_words_are_the_cores(adaline, bits, options, formats):
    x, d = signals(bits)
    adaline(f"train {save_pair('hex.mem', bits, x, d)} {options}")
    q = design_file.load("design.toml").fixed
    assert (str(q.input), str(q.output)) == formats
    assert core_words("design.toml", "x.mem", "d.mem") == (x.tolist(), d.tolist())


def test_words_meet_a_blank_core_and_one_that_learned_from_audio(adaline):
    words = save_pair("hex.mem", 16, X, D)
    adaline("generate --taps 4 --input-format Q3.13 --output-format Q3.13")
    assert core_words("out/design.toml", "x.mem", "d.mem") == (X.tolist(), D.tolist())
    assert adaline(f"simulate out {words} --samples 99 --json").json["rtl"]["passed"]

    soundfile.write("pair.wav", np.c_[X, D].astype("i2"), 8000)
    adaline("train pair.wav --taps 4 -o audio.toml")
    adaline("predict audio.toml x.mem -o from-audio")
    assert abs(load("from-audio/output.mem").read()[1] - D).max() <= 1
    adaline(f"train {words} -o words.toml")
    adaline("predict words.toml pair.wav -o from-words")
    assert abs(soundfile.read("from-words/output.wav", dtype="int16")[0] - D).max() <= 1


def test_a_filter_from_volts_takes_audio_as_it_is(adaline):
    np.save("volts.npy", np.c_[X, D] / 2000)
    soundfile.write("pair.wav", np.c_[X, D].astype("i2"), 8000)
    adaline("train volts.npy --taps 4")
    assert adaline("predict design.toml pair.wav --json").json["reduction_db"] > 50


@pytest.mark.parametrize("offset", [0, 2048])
def test_several_references_in_words(adaline, offset):
    x, d = signals(12)
    (np.c_[x, x[::-1], d] + offset).astype("<i2").tofile("three.pcm")
    adaline("compare three.pcm --raw int16 --channels 3 --taps 4 -o out --no-report")
    response = np.loadtxt("out/response.csv", delimiter=",", skiprows=1)[:, 1:]
    np.testing.assert_allclose(response, np.c_[TAPS, np.zeros(4)], atol=1e-3)


@pytest.mark.parametrize(
    ("bits", "options", "new", "spelled"),
    [
        (16, "", [5, 100, 200, 130], "{word:x}"),
        (16, "", [0x4000] * 9, "{word:x}"),
        (16, "", [0x1000, 0, 0, 0], "{word:04x}"),
        (16, "", [8192, -4096, 0], "{word:.9f}"),
        (14, "--word-bits 14", [-8, 800, -4000], "{word:04x}"),
        (12, "--unsigned", [2048, 2448, 1648], "{word:03x}"),
    ],
)
def test_a_design_reads_new_words_as_it_did_its_own(adaline, bits, options, new, spelled):
    middle = 2048 * (options == "--unsigned")
    x, d = signals(bits)
    adaline(f"train {save_pair('hex.mem', bits, x + middle, d + middle)} {options}")
    scale = 32768 if "f}" in spelled else 1
    words = np.array(new) / scale if scale > 1 else np.array(new) % (1 << bits)
    Path("new.txt").write_text(lines(words.tolist(), spelled))
    adaline("predict design.toml new.txt -o out")
    design = design_file.load("design.toml")
    output = load("out/output.txt", signal=True, like=design).read()[1] * scale
    rest = design.input_offset[0] if design.input_offset else 0
    expected = np.convolve(np.r_[[rest] * 3, new] - middle, TAPS, "valid") + middle
    np.testing.assert_allclose(output, expected, atol=1.01)


def test_a_converters_unsigned_words(adaline):
    x, d = signals(12)
    data = save_pair("hex.mem", 12, x + 2048, d + 2048)
    assert "--unsigned" in adaline(f"compare {data}", status=2).err
    learned(adaline, f"{data} --unsigned")
    output = load("out/output.mem", reading=Reading(unsigned=True)).read()[1]
    assert abs(output - d - 2048)[-500:].max() <= 1


def test_a_logic_analysers_capture(adaline):
    probes = {"ref": ("[15:0]", "HEX", hexes(X, 16)), "mic": ("[15:0]", "HEX", hexes(D, 16))}
    Path("ila.csv").write_text(ila(**probes))
    learned(adaline, "ila.csv --taps 4")
    assert Path("out/response.csv").read_text().startswith("tap,ref[15:0]")


def test_binary_files(adaline):
    io.savemat("pair.mat", {"x": X / 32768, "d": D / 32768})
    learned(adaline, "pair.mat --taps 4 --target d")
    assert abs(io.loadmat("out/error.mat")["error"][-500:]).max() < 1e-4
    X.astype("<i2").tofile("far.pcm")
    D.astype("<i2").tofile("near.pcm")
    assert "--raw" in adaline("compare far.pcm --desired near.pcm --taps 4", status=2).err
    learned(adaline, "far.pcm --desired near.pcm --taps 4 --raw int16")
    assert abs(np.fromfile("out/output.pcm", "<i2") - D)[-500:].max() <= 1


def test_words_beside_plain_numbers(adaline):
    Path("x.mem").write_text(lines(hexes(X, 16)))
    Path("d.csv").write_text(lines(D))
    learned(adaline, "x.mem --desired d.csv --taps 4")


def test_learning_formats(adaline):
    points = np.random.default_rng(0).uniform(-1, 1, (120, 2)).round(3)
    rows = (
        f"{1 if a + b > 0 else -1:+d} 1:{a} 2:{b} 3:{1 if a * 1e3 % 2 else -1}" for a, b in points
    )
    Path("rows.libsvm").write_text(lines(rows))
    head = "% Synthetic\n" * 70 + "@relation boxes\n@attribute width real\n@attribute height real\n"
    rows = lines(f"{a},{b},{'big' if a + b > 0 else 'small'}" for a, b in points)
    Path("boxes.arff").write_text(f"{head}@attribute size {{big,small}}\n@data\n{rows}%\n")
    for name, inputs in ("rows.libsvm", 3), ("boxes.arff", 2):
        assert f"120 rows, {inputs} inputs" in adaline(f"train {name}").out
        assert adaline(f"predict design.toml {name} --json").json["accuracy"] > 0.9


def test_telephone_audio(adaline):
    x = np.random.default_rng(0).uniform(-0.9, 0.9, 8000)
    soundfile.write(
        "ulaw.wav", np.c_[x, x * np.where(np.arange(8000) < 4000, 0.9, -0.9)], 8000, "ULAW"
    )
    assert "clipped" in adaline("compare ulaw.wav --taps 4 --step 2^-4 -o out --no-report").out
    turn = slice(4000, 4020)
    assert (soundfile.read("out/error.wav")[0][turn] * x[turn] < 0).all()
    soundfile.write("gsm.wav", np.tile(x, 13) / 2, 8000, "GSM610")
    assert "104,320 samples" in adaline("train gsm.wav --taps 4").out


def test_a_vorbis_pair_scores_as_its_decoded_samples_do(adaline):
    soundfile.write("far.ogg", np.random.default_rng(0).normal(0, 0.1, 150_000), 8000)
    far = soundfile.read("far.ogg")[0]
    soundfile.write("mic.wav", np.convolve(far, TAPS)[: len(far)], 8000, "DOUBLE")
    result = adaline("compare far.ogg --desired mic.wav --taps 4 --json").json
    assert result["float"]["reduction_db"] > 110


def test_a_design_that_names_an_input_twice(adaline, fruit):
    adaline("train fruit.csv --epochs 1")
    Path("design.toml").write_text(Path("design.toml").read_text().replace('"mass"', '"width"'))
    assert "two inputs named 'width'" in adaline("predict design.toml fruit.csv", status=2).err
    adaline("predict design.toml fruit.csv --features width,mass")


def test_integer_captures_give_complex_taps_and_go_back_as_integers(adaline):
    taps = np.array([0.5 - 0.25j, 0.125j, -0.25, 0.0625 + 0.125j])
    x = X + 1j * X[::-1]
    d = np.convolve(x, taps)[: len(x)].round()
    for stem, samples in ("x", x), ("d", d):
        samples.view(float).astype("<i2").tofile(f"{stem}.cs16")
    compared = adaline("compare x.cs16 --desired d.cs16 --taps 4 -o out --no-report --json")
    assert compared.json["verdict"]["status"] == "good"
    response = np.loadtxt("out/response.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(response[:, 1] + 1j * response[:, 2], taps, atol=1e-3)
    assert abs(np.fromfile("out/output.cs16", "<i2") - d.view(float))[-500:].max() <= 2
    adaline("train x.cs16 --desired d.cs16 --taps 4 -o design.toml")
    assert core_words("design.toml", "x.cs16", "d.cs16") == (X.tolist(), d.real.tolist())
