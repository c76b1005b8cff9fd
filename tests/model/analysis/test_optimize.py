import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from adaline.analysis.diagnosis import diagnose
from adaline.analysis.judging import Bound
from adaline.analysis.optimize import Search, optimize
from adaline.analysis.variants import FORMATS, format_of, shortened, work
from adaline.comparison import compare
from adaline.course import course_for, training_streams
from adaline.data import Table
from adaline.design_file import dumps, loads
from adaline.errors import CheckError, InputError
from adaline.options import Options
from adaline.planning import plan
from adaline_hdl.cost import estimate
from tests.campaigns.conformance import check_design
from tests.model.analysis.tasks import example_plan, identification


def regression(seed, rows=300):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 3))
    return Table.from_arrays(x, x @ [1, -0.5, 0.3] + random.normal(0, 0.4, rows), classify=False)


def two_clouds(seed, rows=300):
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % 2
    x = random.normal(size=(rows, 2)) + np.outer(labels, [2.5, 1])
    return Table.from_arrays(x, labels, classify=True)


def short_filter(seed, rows=4000):
    return identification(4, rows, noise=0.03, seed=seed)


SMALL = {
    regression: Options(epochs=2),
    two_clouds: Options(epochs=2),
    short_filter: Options(taps=4, step=2**-4),
}


@pytest.fixture(scope="module", params=SMALL, ids=lambda make: make.__name__)
def small(request):
    planned = plan(request.param(0), SMALL[request.param])
    return request.param, planned, optimize(planned, estimate, max_loss_db=0.1)


@pytest.mark.long
def test_the_search_is_within_a_bit_of_trying_everything(small):
    _, planned, optimized = small
    search = Search(planned, estimate, Bound(db=0.1), Options())
    # No longer word is cheaper, so a grid that ends above the answer holds the best design.
    found = [format_of(optimized.chosen.precision, name).bits for name in FORMATS]
    spans = [range(low, bits + 3) for low, bits in zip(search.shortest, found, strict=True)]
    grid = [lengths for lengths in itertools.product(*spans) if lengths[2] <= lengths[1]]
    grid.sort(key=lambda lengths: (estimate(search.design(lengths)).price, sum(lengths)))
    best = next(
        lengths
        for lengths in grid
        if search.passes(lengths) and search.judge.confirms(search.precision(lengths))
    )
    assert np.abs(np.subtract(found, best)).max() <= 1


def test_the_bound_holds_on_fresh_data(small):
    make, planned, optimized = small
    q = optimized.chosen.precision
    for seed in range(1, 6):
        fresh = replace(planned, course=course_for(planned.design, make(seed)), float_training=None)
        runs = compare(replace(fresh, design=replace(planned.design, precision=q)))
        assert runs.loss_db <= 0.1
        assert not any(tally.overflows for tally in runs.fixed.tallies)


def test_the_saved_design_matches_in_icarus(small):
    make, _, optimized = small
    assert loads(dumps(optimized.design)) == optimized.design
    start = optimized.comparison.fixed.start
    verdict = check_design(start, stream=training_streams(start, make(0)), samples=480)
    assert (verdict.samples, verdict.mismatches) == (480, 0)


def test_the_front_trades_loss_for_hardware(small):
    optimized = small[2]
    prices = [candidate.cost.price for candidate in optimized.front]
    assert prices == sorted(prices)
    assert optimized.chosen in optimized.front
    assert optimized.front[0].loss_db > 0.1 >= optimized.chosen.loss_db
    assert optimized.chosen.cost.luts < 0.7 * optimized.baseline.cost.luts
    assert diagnose(optimized.comparison) == ()


def test_given_formats_are_kept():
    options = Options(epochs=2, input_format="Q5.11", coefficient_bits=12)
    q = optimize(plan(regression(0), options), estimate, given=options).chosen.precision
    assert (str(q.input), q.coefficient_bits) == ("Q5.11", 12)
    assert q.weight.bits < 20


def test_a_madaline_is_held_to_its_accuracy():
    optimized = optimize(example_plan("moons", units=(3,)), estimate)
    real, fixed = optimized.comparison.float.score, optimized.comparison.fixed.score
    assert optimized.bound == Bound(math.inf, 0.01)
    assert fixed.accuracy >= real.accuracy - 0.01
    assert fixed.holdout_accuracy >= real.holdout_accuracy - 0.01


def test_a_bound_out_of_reach_says_what_can_be_had():
    options = Options(epochs=2, output_format="Q4.0")
    with pytest.raises(CheckError, match=r"even the widest lose [\d.]+ dB.*given formats"):
        optimize(plan(regression(0), options), estimate, given=options)


@pytest.mark.parametrize(
    "bound",
    [{"max_loss_db": 0}, {"max_loss_db": math.nan}, {"max_accuracy_loss": 0.01}],
)
def test_a_senseless_bound_is_refused(bound):
    with pytest.raises(InputError):
        optimize(plan(regression(0), Options(epochs=2)), estimate, **bound)


@pytest.mark.parametrize("make", SMALL)
def test_long_data_is_searched_in_part_and_confirmed_whole(make, monkeypatch):
    planned, most = plan(make(0, 40_000), SMALL[make]), 100_000
    monkeypatch.setattr("adaline.analysis.judging.SEARCH_WORK", most)
    assert work(shortened(planned, most)) <= 1.01 * most < work(planned) / 4
    assert optimize(planned, estimate).comparison.loss_db <= 0.1
