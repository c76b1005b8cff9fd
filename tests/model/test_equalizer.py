"""Equalizers with their default settings, on synthetic links whose truth is known."""

import pickle

import numpy as np
import pytest

from adaline import AdaptiveFilter, Equalizer, Options, Precision
from adaline.analysis.sweep import sweep
from adaline.assessment import assess_float
from adaline.data import Signals
from adaline.errors import DivergenceError, InputError
from adaline.planning import plan
from adaline.prediction import predict
from tests.campaigns import channels
from tests.model.modem_scenes import (
    gaussian,
    least_squares_db,
    mer_db,
    points,
    raised_cosine,
    received,
)

RNG = np.random.default_rng(7)
ECHOES = [0.2j, 0.8 - 0.4j, 0.3, -0.1j]
SENT, OTHER = RNG.choice(points("16qam"), (2, 5000))
X = received(RNG, SENT, ECHOES, 28)
TWICE = received(RNG, SENT, np.convolve(raised_cosine(2, 0.3), ECHOES), 28, 2)
QPSK = RNG.choice(points("qpsk"), 5000)
NOISE, TIME = gaussian(RNG, 5000), np.arange(5000)
QPSK_X = received(RNG, QPSK, ECHOES, 28)
BEST = least_squares_db(X, SENT, 11)


def judged(x, sent=None, **options):
    """A float run's training, its assessment and its output."""
    planned = plan(Signals.capture(x, sent), Options(**{"constellation": "16qam"} | options), False)
    blocks = []
    training = planned.train(sink=lambda output, _: blocks.append(output))
    return training, assess_float(planned, training), np.concatenate(blocks)


@pytest.mark.parametrize(
    ("seed", "name", "preamble"), [(0, "64qam", 500), (1, "8psk", 500), (2, "qpsk", 0)]
)
def test_fixed_point_comes_near_least_squares(seed, name, preamble):
    gap, assessment = channels.outcome(seed, name, preamble)
    assert (gap < 1.5, assessment.status) == (True, "good")


@pytest.mark.parametrize(
    ("x", "sent", "lag"),
    [
        (np.r_[NOISE / 30, X, NOISE / 30], SENT[:200], 5000),
        (X, SENT[2000:2300], 0),
        (X[1500:], SENT, -1500),
        (3000 * X + 200 - 100j, np.round(SENT * 10**0.5), 0),
    ],
    ids=["a burst", "a midamble", "a late start", "ADC words and odd numbers"],
)
def test_it_finds_the_symbols_and_the_gain(x, sent, lag):
    training, assessment, output = judged(x, sent)
    aligned = output[max(lag, 0) :][: 5000 + min(lag, 0)]
    reached = mer_db(aligned, SENT[max(-lag, 0) :])
    assert (len(output), assessment.status) == (len(x), "good")
    assert reached > BEST - 1
    assert training.score.mer_db == pytest.approx(reached, abs=0.3)


def test_a_preamble_of_another_kind_has_the_payloads_power():
    sent = np.r_[QPSK[:400], SENT[400:]]
    output = judged(received(np.random.default_rng(0), sent, ECHOES, 28), QPSK[:400] * 2**0.5)[2]
    assert mer_db(output, sent) > BEST - 1


def test_it_is_scored_on_symbols_that_it_did_not_train_on():
    sent = SENT.copy()
    sent[4000::10] *= -1  # the capture holds the others
    training, assessment, _ = judged(X, sent)
    assert training.design.recipe.training_symbols <= 2500
    assert training.score.ser == pytest.approx(100 / 1250, abs=0.002)
    assert assessment.status == "bad"


def test_an_estimate_allows_for_wrong_decisions():
    x = received(np.random.default_rng(0), SENT, [1], 12.5)
    training, assessment, output = judged(x, SENT[:1000], taps=1)
    against_decisions = -10 * np.log10(
        np.mean(abs(output[-1250:, None] - points("16qam")).min(1) ** 2)
    )
    assert against_decisions > mer_db(output, SENT) + 0.7
    assert training.score.mer_db == pytest.approx(mer_db(output, SENT), abs=0.4)
    assert (training.score.ser, assessment.status) == (None, "bad")


def slid(x, share):
    """Sampled by a clock that is so much too fast."""
    finer = np.fft.ifft(np.insert(np.fft.fft(x), [len(x) // 2] * 15 * len(x), 0)) * 16
    return np.interp(np.arange(len(x) - 50) * 16 / (1 + share), np.arange(len(finer)), finer)


@pytest.mark.parametrize(
    ("x", "sent", "options", "kind", "evidence"),
    [
        (X * np.exp(2j * np.pi * 0.002 * TIME), SENT[:300], {}, "carrier-offset", "+0.002 turns"),
        (X * np.exp(-2j * np.pi * 0.02 * TIME), SENT, {}, "carrier-offset", "-0.02 turns"),
        (slid(TWICE, 1e-3), None, {"samples_per_symbol": 2}, "clock-drift", "+1,00"),
        (slid(TWICE, -1e-3)[::2], SENT, {}, "clock-drift", "-1,0"),
        (X.conj(), SENT[:300], {}, "mirrored", "conjugates"),
        (X, OTHER[:300], {}, "no-preamble", "weren't found"),
        (TWICE, SENT, {}, "wrong-spacing", "2 samples"),
        (X, None, {"samples_per_symbol": 2}, "wrong-spacing", "1 sample"),
        (X, SENT, {"constellation": "qpsk"}, "wrong-constellation", "As 16qam"),
        (QPSK_X, None, {}, "wrong-constellation", "As qpsk"),
        (QPSK_X, None, {"constellation": "64qam"}, "wrong-constellation", "As qpsk"),
        (QPSK_X, None, {"constellation": "bpsk"}, "wrong-constellation", "As qpsk"),
        (X, SENT, {"step": 2**-14}, "small-step", "From a step"),
        (X, SENT, {"delay": 30}, "wrong-delay", "With a delay"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.long
def test_a_failure_is_bad_and_its_cause_is_named(x, sent, options, kind, evidence):
    assessment = judged(x, sent, **options)[1]
    assert (assessment.status, assessment.findings[0].kind) == ("bad", kind)
    assert evidence in assessment.findings[0].evidence


@pytest.mark.parametrize(
    ("x", "options"),
    [
        (NOISE, {"constellation": "64qam"}),
        (1j**TIME + NOISE / 100, {"constellation": "qpsk"}),
        (NOISE.real, {"constellation": "bpsk", "feedback_taps": 3}),
    ],
    ids=["noise", "a tone", "its own feedback"],
)
def test_a_lock_onto_nothing_is_bad(x, options):
    training, assessment, _ = judged(x[:2000], taps=3, **options)
    assert np.median(training.history.mse[-8:]) < 0.03
    assert assessment.status == "bad"


def test_a_fade_after_the_preamble_is_in_doubt():
    assessment = judged(X * np.where(TIME // 200 == 8, 0.5, 1), SENT[:500])[1]
    assert (assessment.status, assessment.findings[0].kind) == ("doubtful", "lost-lock")


def test_feedback_taps_are_the_cure_for_a_notch():
    x = received(np.random.default_rng(0), QPSK, [0.407, 0.815, 0.407], 25)
    (finding,) = judged(x, QPSK, constellation="qpsk", taps=7)[1].findings
    assert mer_db(judged(x, QPSK, constellation="qpsk", taps=7, **finding.cure)[2], QPSK) > 18


@pytest.mark.parametrize("blind", [False, True])
def test_two_mixed_streams_are_parted(blind):
    rng, sent = np.random.default_rng(0), np.column_stack((QPSK, QPSK[::-1]))
    mixed = sent @ np.array([[1, 1j], [1j, 1]]) / 2**0.5
    x = np.column_stack([received(rng, each, ECHOES, 28) for each in mixed.T])
    _, assessment, output = judged(x, sent, constellation="qpsk", blind=blind or None)
    ratios = np.array([[mer_db(y, s, 4 if blind else 1) for s in sent.T] for y in output.T])
    assert (ratios.max(axis=0) > 23).all()
    assert assessment.status == "good"


def test_a_sweep_keeps_the_delay():
    task = Signals.capture(np.r_[NOISE[:300] / 30, X], SENT[:500])
    (point,) = sweep(plan(task, Options(constellation="16qam")), [24], jobs=1).points
    assert point.fixed.mer_db > BEST - 1


@pytest.mark.parametrize(
    ("x", "sent", "options", "message"),
    [
        (X, np.arange(16), {}, "bits or indices"),
        (X.real, None, {}, "--iq"),
        (0 * X, None, {}, "never changes"),
        (X[:30], SENT, {}, "too few"),
        (X, np.c_[SENT, SENT], {}, "parted into 2 streams"),
        (X, None, {"blind": False}, "give --desired"),
        (X, SENT[:9], {"training_symbols": 10}, "only 9 symbols"),
    ],
)
def test_what_cannot_work_is_refused(x, sent, options, message):
    with pytest.raises(InputError, match=message):
        judged(x, sent, **options)


@pytest.mark.parametrize("precision", [None, Precision("Q1.15", "Q4.28", "Q3.13")])
def test_the_class_gives_the_sent_symbols(precision):
    equalizer = Equalizer(22, "16qam", 2, precision=precision)
    output, decided = equalizer.process(TWICE / 100, SENT[:500])
    assert decided[1000:] == pytest.approx(SENT[1000 - equalizer.delay : -equalizer.delay])
    assert mer_db(output, SENT) > least_squares_db(TWICE, SENT, 22, 2) - 1


def test_training_to_the_end_settles_too():
    assert mer_db(Equalizer(11, "16qam").process(X, SENT)[0], SENT) > BEST - 0.5


def test_pieces_give_what_the_whole_does():
    settings = {"taps": 12, "constellation": "16qam", "samples_per_symbol": 2, "feedback_taps": 2}
    settings |= {"step": "2^-6", "delay": 9, "precision": Precision("Q3.13", "Q3.29", "Q3.13")}
    whole = Equalizer(**settings).process(TWICE, SENT[:900])[0]
    equalizer, outputs = Equalizer(**settings), []
    for start, stop in (0, 601), (601, 602), (602, 602), (602, 1800), (1800, None):
        outputs.append(
            equalizer.process(TWICE[start:stop], SENT[:900][start // 2 : (stop or 0) // 2])[0]
        )
        equalizer = pickle.loads(pickle.dumps(equalizer))
    assert np.array_equal(np.concatenate(outputs), whole)
    assert mer_db(whole, SENT) > 20


def test_a_symbol_a_call():
    def streamed(x):
        equalizer = Equalizer(11, "16qam")
        first = [equalizer.process(x[n : n + 1], SENT[n : n + 1])[0] for n in range(400)]
        return np.concatenate([*first, equalizer.process(x[400:])[0]])

    assert mer_db(streamed(X), SENT) > BEST - 3
    with pytest.warns(RuntimeWarning, match="still closed"):
        streamed(X / 100)
    assert Equalizer(3, "pam4").process(X.real[:2], points("pam4")[2:])[0].shape == (2,)


def test_a_later_preamble_is_found_and_sets_the_phase_right():
    equalizer = Equalizer(11, "16qam")
    equalizer.process(X, SENT[:500])
    assert mer_db(equalizer.process(1j * X, SENT[700:1300])[0], SENT) > BEST - 1


def test_a_saved_design_goes_on():
    first = Equalizer(11, "16qam")
    first.process(X)
    assert mer_db(Equalizer.from_design(first.design).process(X[:400])[0], SENT[:400], 4) > BEST - 2
    for misuse in AdaptiveFilter.from_design, lambda design: predict(design, X):
        with pytest.raises(InputError, match="Equalizer"):
            misuse(first.design)


def test_the_class_never_fails_in_silence():
    with pytest.warns(RuntimeWarning, match="stays closed"):
        Equalizer(3, "16qam").process(NOISE)
    with pytest.raises(DivergenceError):
        Equalizer(11, "16qam", step=0.5).process(X, SENT)
    with pytest.warns(RuntimeWarning, match="weights have reached"):
        Equalizer(11, "16qam", precision=Precision("Q1.15", "Q2.30", "Q3.13")).process(X, SENT)
    real = Equalizer(3, "bpsk")
    real.process(X.real[:50])
    with pytest.raises(InputError, match="complex"):
        real.process(X)
