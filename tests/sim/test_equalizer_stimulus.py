"""The built-in stimulus reaches an equalizer's corners, and catches the faults that hide there."""

import re
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from adaline.design import Design
from adaline.formats import Precision
from adaline.learner import Learner
from adaline.options import Options, blank_design
from adaline.spec.constellations import CONSTELLATIONS, RING_SLOPE
from adaline.stream import FREEZE, KNOWN
from adaline_sim import scenes
from adaline_sim.bursts import first_samples, with_last
from adaline_sim.stimulus import corner_bursts
from tests.campaigns.conformance import check_design

Q = Precision("Q3.9", "Q3.17", "Q3.9", coefficient_bits=13)
MODEM = {"is_complex": True, "constellation": "16qam", "blind": True, "tracking_halvings": 1}
DESIGN = Design(taps=2, bias=False, step=2**-4, precision=Q, **MODEM)


def played(design, bursts):
    """For each sample: its nets, its control byte, and whether it found the lock held."""
    rows, learner = [], Learner(design)
    for burst in bursts:
        learner = Learner(design) if burst.reset else learner
        stream = with_last(burst.stream) if burst.probe else burst.stream
        for n, control in enumerate(stream.control):
            locked = learner.locked
            rows.append((learner.run(stream[n : n + 1]).nets[0], control, locked))
    return map(np.array, zip(*rows, strict=True))


@cache
def scene_of(name):
    feedback = 2 * CONSTELLATIONS[name].is_real
    settings = {"samples_per_symbol": 2, "feedback_taps": feedback, "blind": True}
    design = blank_design(Options(constellation=name, taps=7, **settings))
    return design, *played(design, first_samples(scenes.bursts(design, 0), scenes.length(design)))


@pytest.mark.parametrize("name", CONSTELLATIONS)
def test_each_part_falls_on_each_border_and_one_short_of_it(name):
    design, nets, _, _ = scene_of(name)
    if design.slicer.is_ring:
        rise, run = RING_SLOPE
        for sizes in abs(nets), abs(nets[:, ::-1]):
            assert {0, run} <= set((rise * sizes[:, 0] - run * sizes[:, 1])[sizes[:, 0] > 0])
    else:
        thresholds = design.fixed.output.to_words(design.slicer.thresholds)
        assert all({*thresholds, *thresholds - 1} <= set(part) for part in nets.T)


@pytest.mark.parametrize("name", CONSTELLATIONS)
def test_the_lock_is_lost_and_won_and_each_kind_of_error_follows_each_other(name):
    _, _, control, locked = scene_of(name)
    kinds = np.where(control & KNOWN, "known", np.where(locked, "decided", "blind"))
    kinds = kinds[control & FREEZE == 0]
    changes = set(pairwise(kinds))
    assert {"decided", "blind"} <= {after for before, after in changes if before == "known"}
    assert {"decided", "blind"} <= {before for before, after in changes if after == "known"}
    assert set(np.diff(locked.astype(int))) == {-1, 0, 1}


def test_each_part_saturates_both_ways():
    nets, _, _ = played(DESIGN, corner_bursts(DESIGN, 1500))
    assert nets.min(axis=0).tolist() == [Q.output.min_word] * 2
    assert nets.max(axis=0).tolist() == [Q.output.max_word] * 2


def swapped(verilog):
    """The three real products then make error·x."""
    other = {"direction_plus[": "direction_minus[", "direction_minus[": "direction_plus["}
    return re.sub(r"direction_(plus|minus)\[(?!0:|\w+\] =)", lambda m: other[m[0]], verilog)


def stuck(value):
    return lambda verilog: re.sub(r"(?m)^( +locked <= ).*", rf"\g<1>{value};", verilog)


THRESHOLD = int(Q.output.to_words(CONSTELLATIONS["16qam"].thresholds[-1]))
FAULTS = {
    "no conjugate": swapped,
    "threshold too high": lambda text: text.replace(f"d = {THRESHOLD};", f"d = {THRESHOLD + 1};"),
    "threshold too low": lambda text: text.replace(f"d = {THRESHOLD};", f"d = {THRESHOLD - 1};"),
    "always locked": stuck(1),
    "never locked": stuck(0),
    "never locked again": lambda text: text.replace("<= lock_won)", "< 0)"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_caught(fault):
    verdict = check_design(DESIGN, edit=FAULTS[fault], samples=scenes.length(DESIGN) * 4 // 3 + 2)
    assert verdict.first_mismatch
