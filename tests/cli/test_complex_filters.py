"""The commands on complex signals, against known truths. Only the amplifier isn't synthetic."""

import numpy as np
import pytest

from adaline import Options
from adaline.comparison import compare
from adaline.data import Signals
from adaline.planning import plan
from adaline_cli import plots
from tests.model.complex_scenes import PATH, array_scene, channel, noise, null_db, tone

pytestmark = pytest.mark.filterwarnings("error::numpy.exceptions.ComplexWarning")


def saved(x, d, folder):
    np.save(folder / "x.npy", x)
    np.save(folder / "d.npy", d)
    return "x.npy --desired d.npy"


def joined(pairs):
    return np.array(pairs) @ [1, 1j]


@pytest.mark.parametrize("options", ["", "--float", "--rule least-squares"])
def test_train_gives_the_taps_and_not_their_conjugates(adaline, tmp_path, options):
    result = adaline(f"train {saved(*channel(2000), tmp_path)} --taps 4 {options} -o d.toml --json")
    assert joined(result.json["coefficients"])[0] == pytest.approx(PATH, abs=0.01)
    assert result.json["verdict"]["status"] == "good"


def test_the_files_hold_both_parts_of_each_channel(adaline, tmp_path):
    (x, d), other = channel(2000), 40 * noise(2000, 1)
    d += 0.002j * np.r_[0, other[:-1]]
    data = saved(np.column_stack((x, other)), d, tmp_path)
    adaline(f"compare {data} --taps 4 --bits 12,20 --no-report -o out")
    response = np.genfromtxt("out/response.csv", delimiter=",", names=True)
    assert response["x_1_re"] + 1j * response["x_1_im"] == pytest.approx(PATH, abs=0.01)
    assert response["x_2_re"] + 1j * response["x_2_im"] == pytest.approx([0, 2e-3j, 0, 0], abs=1e-4)
    assert np.load("out/output.npy") + np.load("out/error.npy") == pytest.approx(d, abs=2**-14)


def test_the_trace_is_the_hand_calculation(adaline, tmp_path):
    data = saved([1 + 2j, 1j], [3j, 1], tmp_path)
    adaline(f"train {data} --taps 1 --step 0.125 --float -o d.toml --trace steps.csv")
    header, *rows = (
        line.split(",")[2:] for line in (tmp_path / "steps.csv").read_text().splitlines()
    )
    assert header[-4:] == ["error re", "error im", "w x[0] re", "w x[0] im"]
    assert joined(np.array(rows, float).reshape(2, -1, 2)).tolist() == [
        [1 + 2j, 3j, 0, 3j, 0.75 + 0.375j],
        [1j, 1, -0.375 + 0.75j, 1.375 - 0.75j, 0.65625 + 0.203125j],
    ]


def test_an_optimized_design_predicts_fresh_signals_and_refuses_real_ones(adaline, tmp_path):
    x, d = (each + 1 - 1j for each in channel(6000))
    data = saved(x[:3000], d[:3000], tmp_path)
    result = adaline(f"optimize {data} --taps 4 --step 2^-2 --no-report -o d.toml --json").json
    assert result["chosen"]["luts"] < result["baseline"]["luts"]
    adaline(f"predict d.toml {saved(x[3000:], d[3000:], tmp_path)} -o out")
    assert np.mean(abs(np.load("out/output.npy") - d[3000:])[4:] ** 2) < 1.2e-3 * d.var()
    refusal = adaline(f"predict d.toml {saved(x.real, d.real, tmp_path)} -o real", status=2)
    assert "--iq" in refusal.err


def test_an_array_puts_a_null_on_an_interferer(adaline, tmp_path):
    for seed in range(3):
        x, symbols, *steering = array_scene(seed)
        result = adaline(f"train {saved(x, symbols, tmp_path)} --taps 1 -o {seed}.toml --json").json
        assert null_db(joined(result["coefficients"])[0], *steering) >= 30
        assert result["verdict"]["status"] == "good"


def test_the_amplifier_is_identified(adaline, shared_data):
    x, d = (shared_data / f"amplifier-{side}.csv" for side in ("in", "out"))
    result = adaline("run --taps 16 --samples 100 --no-report -o out --json --desired", d, x).json
    assert result["fixed"]["reduction_db"] > 24
    assert (result["rtl"]["mismatches"], result["verdict"]["job"]["status"]) == (0, "good")


def test_plots_tell_a_negative_frequency_from_a_positive():
    x, d = channel(3000)
    found = compare(plan(Signals.from_arrays(x, d + tone(3000, -0.2) / 50), Options(taps=4)))
    frequencies, powers = plots.spectra(found).axes[0].lines[-1].get_data()
    assert frequencies[powers.argmax()] == pytest.approx(-0.2, abs=0.02)
    _, gain, phase = (axes.lines[-1].get_data() for axes in plots.response(found).axes)
    truth = np.exp(-2j * np.pi * np.outer(gain[0], range(4))) @ PATH
    assert (gain[0][0], gain[0][-1]) == (-0.5, 0.5)
    assert 10 ** (gain[1] / 20) * np.exp(2j * np.pi * phase[1]) == pytest.approx(truth, abs=0.04)
