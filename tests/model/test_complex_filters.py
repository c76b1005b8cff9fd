"""Filters of complex signals, against the true response and plain NumPy. All data is synthetic."""

import pickle

import numpy as np
import pytest

from adaline import AdaptiveFilter, Options, Precision, least_squares
from adaline.assessment import assess
from adaline.comparison import compare
from adaline.course.scaling import user_weights
from adaline.course.signals.carrier import find_carrier_offset
from adaline.course.signals.fitting import Excerpt, fit
from adaline.data import Signals
from adaline.errors import ClippingWarning, DivergenceError, InputError
from adaline.planning import plan
from adaline.prediction import predict
from adaline.revision import revised
from adaline.rounding_noise import rounding_noises
from tests.model.complex_scenes import PATH, channel, noise, tone

pytestmark = pytest.mark.filterwarnings("error::numpy.exceptions.ComplexWarning")

Q15 = Precision("Q1.15", "Q2.22", "Q1.15")
BOTH = pytest.mark.parametrize("precision", [None, Q15], ids=["float", "fixed"])


def judged(x, d, **options):
    found = compare(plan(Signals.from_arrays(x, d), Options(**{"taps": 4} | options)))
    verdict = assess(found)
    return found, verdict.status, {finding.kind: finding for finding in verdict.findings}


@BOTH
@pytest.mark.parametrize("rule", ["lms", "nlms", "sign-error", "sign-data", "sign-sign"])
def test_each_rule_finds_the_taps_and_not_their_conjugates(rule, precision):
    x, d = channel(60_000, snr_db=200)
    adaptive = AdaptiveFilter(4, rule=rule, precision=precision)
    output, error = adaptive.process(x, d)
    assert adaptive.weights == pytest.approx(PATH, abs=0.01)
    assert abs(output + error - d).max() < 2**-15


def test_float_is_the_textbooks_complex_lms():
    x, d = channel(300)
    weights, line, errors = np.full(4, 0.1j), np.zeros(4, complex), []
    for sample, wanted in zip(x, d, strict=True):
        line = np.append(sample, line[:-1])
        errors.append(wanted - weights @ line)
        weights = weights + 0.5 * errors[-1] * line.conj()
    adaptive = AdaptiveFilter(4, step=0.5, init=0.1j)
    assert adaptive.process(x, d)[1] == pytest.approx(errors, abs=1e-14)
    assert adaptive.weights == pytest.approx(weights, abs=1e-14)


@BOTH
def test_any_split_and_either_width_give_the_same_bits(precision):
    x, d = (each.astype(np.complex64) for each in channel(600_000))
    whole, pieces = (AdaptiveFilter(4, precision=precision) for _ in range(2))
    first = pieces.process(x[:77].tolist(), d[:77].tolist())
    rest = pickle.loads(pickle.dumps(pieces)).process(x[77:] + np.zeros(1), d[77:] + np.zeros(1))
    assert np.array_equal(np.hstack((first, rest)), whole.process(x, d))


@BOTH
@pytest.mark.parametrize("side", "xd")
def test_a_gap_in_a_long_signal_is_named_and_teaches_nothing(side, precision):
    signals = dict(zip("xd", channel(300_000), strict=True))
    signals[side][-2] = complex(0, np.nan)
    adaptive = AdaptiveFilter(4, precision=precision)
    with pytest.raises(InputError, match=f"{side} has NaN or infinity at sample 299,999"):
        adaptive.process(**signals)
    assert not adaptive.weights.any()


def test_no_imaginary_part_is_dropped():
    x, d = channel(2000, snr_db=200)
    late, told, real = (AdaptiveFilter(4, is_complex=told) for told in (None, True, False))
    late.process(x.real, d.real)
    for adaptive in late, real, AdaptiveFilter.from_design(real.design):
        with pytest.raises(InputError, match="is_complex=True"):
            adaptive.process(x, d)
    told.process(x.real, d.real)
    late.reset()
    for adaptive in told, late:
        adaptive.process(x.real, np.convolve(x.real, PATH)[:2000])
        assert adaptive.weights == pytest.approx(PATH)


def test_the_stable_step_counts_both_parts():
    x = tone(3000, 0.1)  # its four taps hold a power of 4, so the bound is ½
    AdaptiveFilter(4, step=0.49).process(x, 1j * x)
    with pytest.raises(DivergenceError) as caught:
        AdaptiveFilter(4, step=0.51).process(x, 1j * x)
    assert caught.value.stable_step == pytest.approx(0.5)
    assert AdaptiveFilter(4, rule="lms", is_complex=True).design.step == 2**-4


@pytest.mark.parametrize("repeated", [False, True])
def test_least_squares_is_numpys(repeated):
    X, y = noise((200, 3), 1) + (5 - 2j), noise((200, 2), 2)
    X[:, 2] = (1 + 2j) * X[:, 0] if repeated else X[:, 2]
    rows = np.column_stack((X, np.ones(200)))
    best, truth = least_squares(X, y), np.linalg.lstsq(rows, y)[0].T
    assert best.weights == pytest.approx(truth)
    assert best.weights @ best.R.T == pytest.approx(best.P)
    assert best.least_mse == pytest.approx(np.mean(abs(y - rows @ truth.T) ** 2))


def test_fits_at_any_lags_are_numpys():
    x, d = noise((400, 2), 1).cumsum(axis=0), noise((400, 1), 2)
    found = fit(Excerpt(0, x, d, 0), range(-1, 3))
    columns = [x[2 - lag : 399 - lag, c] for c in (0, 1) for lag in found.lags]
    rows = np.column_stack((*columns, np.ones(397)))
    assert found.best.weights == pytest.approx(np.linalg.lstsq(rows, d[2:399, 0])[0])
    fewer = fit(Excerpt(0, x, d, 0), range(2), range(2, 399))
    assert found.error_within(0, 2) == pytest.approx(fewer.error)


@pytest.mark.parametrize(("lag", "level", "gain"), [(300, 1e-4, 1), (-40, 3000, 1e-3)])
def test_a_lag_an_offset_and_any_level_are_found(lag, level, gain):
    x, d = channel(6000)
    x, d = level * (x + 0.5 - 2j), level * gain * (np.roll(d, lag) - 1 + 3j)
    found, status, _ = judged(x, d)
    design = found.fixed.design
    assert (status, design.bulk_delay - design.target_delay) == ("good", lag)
    assert user_weights(design)[0][0] == pytest.approx(gain * PATH, abs=0.01 * gain)
    assert found.fixed.score.reduction_db > 29
    assert design.fixed.coefficient_bits == 17


@pytest.mark.parametrize("option", [{"rule": "two-path"}, {"hum": 50}, {"input_format": "bipolar"}])
def test_what_is_only_for_real_signals_is_refused(option):
    with pytest.raises(InputError, match="complex signals"):
        plan(Signals.from_arrays(*channel(1000), rate=1000), Options(**option))


def test_unrelated_signals_are_bad():
    assert judged(noise(3000, 1), noise(3000, 2))[1:] == ("bad", {})


@pytest.mark.parametrize(("offset", "lag"), [(1e-3, 0), (-0.2, 500)])
def test_a_carrier_offset_that_is_too_fast_is_named(offset, lag):
    x, d = channel(8000)
    found, status, findings = judged(x, np.roll(d, lag) * tone(8000, offset))
    assert (status != "good", [*findings]) == (True, ["carrier-offset"])
    where = f"{abs(offset):g} cycles a sample {'above' if offset > 0 else 'below'}"
    assert where in findings["carrier-offset"].evidence
    assert found.fixed.design.bulk_delay == lag


def test_a_slow_carrier_offset_is_followed_unless_the_weights_are_frozen():
    x, d = channel(8000, snr_db=20)
    d *= tone(8000, 3e-4)
    found, status, _ = judged(x, d)
    assert (status, found.fixed.score.reduction_db > 17) == ("good", True)
    assert "0.0003 cycles a sample" in found.remarks[0]
    _, status, findings = judged(x, d, frozen=True)
    assert (status, "carrier-offset" in findings) == ("bad", True)


def test_a_wandering_phase_is_followed_but_a_slow_wanted_signal_is_kept():
    x, d = channel(8000)
    found, status, _ = judged(x, d * np.exp(0.02j * noise(8000, 3).real.cumsum()))
    assert (status, found.fixed.score.reduction_db > 24) == ("good", True)
    x, wanted = tone(8000, 0.1), tone(8000, 0.11) / 3
    kept = judged(x, 1j * x + wanted + d / 10)[0].fixed.score.final_mse
    assert kept == pytest.approx(1 / 9, rel=0.1)


def test_a_leaking_carrier_is_cancelled_although_it_spins():
    x = 0.2 + noise(8000, 0) / 7
    d = np.convolve(x, PATH)[:8000] * tone(8000, 1e-4) + noise(8000, 1) / 300
    assert judged(x, d)[0].fixed.score.reduction_db > 27


def test_neither_a_new_path_nor_a_wanted_tone_is_a_carrier_offset():
    x, d = channel(8000)
    moved = x, d * np.where(np.arange(8000) < 3000, 1, 1j)
    beside = tone(8000, 0.1), 0.3j * tone(8000, 0.1) + tone(8000, 0.103) + d / 10
    for x, d in moved, beside:
        assert not find_carrier_offset(Excerpt(0, x[:, None], d[:, None], 0), 4)


def test_swapped_parts_and_a_drifting_clock_are_named():
    x, d = channel(8000)
    _, status, findings = judged(x, 1j * d.conj())
    assert (status, [*findings]) == ("bad", ["mirrored"])
    _, status, findings = judged(x, d + d.conj() / 10)
    assert (status, "out of balance" in findings["mirrored"].evidence) == ("doubtful", True)
    frequencies, sizes = np.linspace(-0.1, 0.4, 150) + noise(150, 4).real / 100, noise(150, 3) / 10
    times = np.arange(8000), np.arange(8000) * (1 - 1e-4) - 3
    x, d = (np.exp(2j * np.pi * np.outer(time, frequencies)) @ sizes for time in times)
    drift = judged(x, 1j * d + noise(8000, 5) / 100, taps=8)[2]["clock-drift"]
    assert "falls behind the reference by 100 ppm" in drift.evidence


def test_findings_about_formats_are_cured():
    x, d = channel(8000, snr_db=50)
    faults = {"quantization": {"coefficient_bits": 7}, "stall": {"weight_format": "Q2.8"}}
    for kind, options in faults.items():
        cure = judged(x, d, step=0.25, **options)[2][kind].cure
        assert judged(x, d, step=0.25, **options | cure)[1] == "good"


def test_rounding_noise_is_as_measured_and_guards_a_saved_design():
    x, d = channel(8000, snr_db=60)
    trained = judged(x, d)[0].fixed.design
    with pytest.raises(InputError, match="--input-format"):
        revised(trained, Options(input_format="Q1.7"))
    coarse = judged(x, d, input_format="Q1.7")[0]
    added = coarse.fixed.score.final_mse - coarse.float.score.final_mse
    assert added == pytest.approx(rounding_noises(coarse.fixed.design, 1).input, rel=0.15)


def test_predict_withholds_what_an_imaginary_part_clips():
    x, d = channel(3000)
    design = judged(x, d)[0].fixed.design
    x[1000] += 50j
    with pytest.warns(ClippingWarning, match="4 of 3,000"):
        output = predict(design, x)
    assert np.isnan(output[1000:1004].imag).all()
    assert np.nanmax(abs(output - d)) < 0.02
