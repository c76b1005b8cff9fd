"""Equalizers with default settings on random channels, set against least squares.

Exits 1 if too few come near it, or if one that doesn't is called good.
"""

import argparse
import sys
from collections import Counter

import numpy as np

from adaline import Options
from adaline.assessment import assess
from adaline.comparison import compare
from adaline.data import Signals
from adaline.planning import plan
from tests.model import modem_scenes

# The constellations, how near they must come, and how many must.
GOALS = {
    "trained": (("qpsk", "8psk", "16qam", "64qam"), 1.5, 0.98),
    "blind": (("qpsk", "16qam"), 3.0, 0.90),
}


def outcome(seed, name, preamble, **settings):
    """How far fixed point's output lies behind least squares, and the assessment."""
    link, blocks = modem_scenes.random_link(seed, name), []
    task = Signals.capture(link.x, link.sent[:preamble] if preamble else None)
    settings |= {"taps": link.taps, "samples_per_symbol": link.per_symbol}
    options = Options(constellation=name, **settings)
    comparison = compare(plan(task, options), sink=lambda output, _: blocks.append(output))
    turns, delays = (
        (1, [comparison.fixed.design.recipe.first_symbol]) if preamble else (8, range(40))
    )
    reached = modem_scenes.mer_db(np.concatenate(blocks), link.sent, turns, delays)
    return link.best_db - reached, assess(comparison)


def campaign(kind, count, first_seed, preamble, names=None, **settings):
    usual, allowed, share = GOALS[kind]
    names, gaps, verdicts = names or usual, [], Counter()
    for seed in range(first_seed, first_seed + count):
        name = names[seed % len(names)]
        gap, assessment = outcome(seed, name, preamble if kind == "trained" else 0, **settings)
        gaps.append(gap)
        verdicts[gap <= allowed, assessment.status] += 1
        if gap > allowed or assessment.status != "good":
            kinds = ", ".join(finding.kind for finding in assessment.findings)
            print(f"  seed {seed}, {name}: {gap:.2f} dB behind, {assessment.status} {kinds}")
    near = sum(gap <= allowed for gap in gaps)
    print(
        f"{kind}: {near} of {count} within {allowed} dB (median {np.median(gaps):.2f}), of which "
        f"{verdicts[True, 'good']} are called good; {verdicts[False, 'good']} failures are"
    )
    return near >= share * count and not verdicts[False, "good"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(GOALS))
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=10_000)
    parser.add_argument("--preamble", type=int, default=500)
    parser.add_argument("--constellations", nargs="+")
    parser.add_argument("--samples-per-clock", type=int)
    given = parser.parse_args()
    settings = given.count, given.seed, given.preamble, given.constellations
    met = [
        campaign(kind, *settings, samples_per_clock=given.samples_per_clock) for kind in given.kinds
    ]
    sys.exit(not all(met))
