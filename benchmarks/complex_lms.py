"""Complex LMS through the public calls, beside liquid-dsp and QAMpy's kernel, on one thread.

    python benchmarks/complex_lms.py [filter] [trained] [decided]

Rates are millions of symbols per CPU second, timed as in training.py. The signal is synthetic
16-QAM through a short channel. Each of our runs builds its filter or equalizer anew.
"""

import sys
from importlib import import_module

import numpy as np
from liquid import Liquid
from threadpoolctl import threadpool_limits
from training import STEP, rates, table

from adaline import AdaptiveFilter, Equalizer, Precision
from adaline.spec.constellations import CONSTELLATIONS

SIZES = (11, 16, 32)
SYMBOLS, PEER_SYMBOLS, PREAMBLE = 1_000_000, 200_000, 2000
DELAY = 2  # symbols
Q = Precision("Q3.13", "Q2.30", "Q3.13")
POINTS = np.array(CONSTELLATIONS["16qam"].symbols)
# Each case's title, its samples a symbol, and how many of its symbols are known.
CASES = {
    "filter": ("AdaptiveFilter, 1 sample a symbol", 1, SYMBOLS),
    "trained": ("Equalizer, 2 samples a symbol, trained", 2, SYMBOLS),
    "decided": ("The same, on decisions after a preamble", 2, PREAMBLE),
}


def synthetic_capture(per_symbol):
    """The samples, the symbols that were sent, and those as the outputs should give them."""
    rng = np.random.default_rng(0)
    sent = rng.choice(POINTS, SYMBOLS)
    x = np.convolve(sent.repeat(per_symbol), [0.85 + 0.2j, 0.2 - 0.1j])[: SYMBOLS * per_symbol]
    x += rng.normal(0, 0.01, (len(x), 2)) @ [1, 1j]
    return x, sent, np.r_[np.zeros(DELAY), sent[:-DELAY]]


def checked(name, call, d):
    """A job for `rates`, once it is seen to learn."""
    outputs = call()
    end = slice(len(outputs) - 1000, len(outputs))
    assert np.std(outputs[end] - d[end]) < 0.1, f"{name} didn't learn"
    return len(outputs), call


def ours(x, sent, d, taps, known, precision=None):
    if len(x) == len(d):
        return lambda: AdaptiveFilter(taps, STEP, precision=precision).process(x, d)[0]
    settings = {"precision": precision, "step": STEP, "delay": DELAY}
    return lambda: Equalizer(taps, "16qam", 2, **settings).process(x, sent[:known])[0]


def liquid_call(liquid, x, d, taps, known):
    x = x[: len(x) // len(d) * PEER_SYMBOLS]
    return lambda: liquid.equalize(x, d[:PEER_SYMBOLS], taps, known)


def qampy_job(train, x, d, taps, known):
    """Its kernel alone, which gives errors but no outputs. The preamble isn't timed."""
    per_symbol, step = len(x) // len(d), STEP if x.dtype == complex else np.float32(STEP)
    line = np.r_[np.zeros(taps - per_symbol, x.dtype), x][None]
    start = np.zeros((1, 1, taps), x.dtype)

    def run(weights, count, symbols, method):
        modes = np.array([0])
        return train(line, count, 1, per_symbol, step, weights, modes, False, symbols[None], method)

    _, start, _ = run(start, PREAMBLE, d, "sbd_data")
    rule = (d, "sbd_data") if known == SYMBOLS else (POINTS.astype(x.dtype), "dd")
    return checked("QAMpy", lambda: run(start.copy(), PEER_SYMBOLS, *rule)[0][0], 0 * d)


def column(taps, per_symbol, known, liquid, qampy):
    wide = x, sent, d = synthetic_capture(per_symbol)
    narrow = [values.astype(np.complex64) for values in wide]
    calls = {
        "float, from complex128": ours(*wide, taps, known),
        "float, from complex64": ours(*narrow, taps, known),
        "bit-true, from complex128": ours(x, sent, d, taps, known, Q),
    }
    if liquid:
        calls["liquid-dsp"] = liquid_call(liquid, *narrow[::2], taps, known)
    jobs = {name: checked(name, call, d) for name, call in calls.items()}
    if qampy:
        jobs["QAMpy's kernel, complex128"] = qampy_job(qampy, x, d, taps, known)
        jobs["QAMpy's kernel, complex64"] = qampy_job(qampy, *narrow[::2], taps, known)

    found = rates(jobs, repeats=15)
    floats = [rate for name, rate in found.items() if name.startswith("float")]
    for peer in "liquid-dsp", "QAMpy":
        if theirs := [rate for name, rate in found.items() if name.startswith(peer)]:
            found[f"the slower float over {peer}"] = min(floats) / max(theirs)
    found["bit-true's time over float's"] = floats[0] / found["bit-true, from complex128"]
    return found


def peers():
    liquid = qampy = None
    try:
        liquid = Liquid()
    except OSError:
        print("liquid-dsp is left out: it needs libliquid-dev and a C compiler installed.")
    try:  # it is not among the development packages, as it often fails to build
        qampy = import_module("qampy.core.equalisation.pythran_equalisation").train_equaliser
    except ImportError:
        print("QAMpy is left out: it is not installed.")
    return liquid, qampy


if __name__ == "__main__":
    found_peers = peers()
    with threadpool_limits(1):
        for chosen in sys.argv[1:] or CASES:
            title, *case = CASES[chosen]
            columns = [column(taps, *case, *found_peers) for taps in SIZES]
            table(title, {name: [c[name] for c in columns] for name in columns[0]}, SIZES)
