"""The one-clock loop finds ties and saturation beside its adder, and must still give equal bits."""

import pytest

from adaline.design import Design
from adaline.formats import Precision
from adaline.spec.lookahead import form_of
from tests.campaigns.conformance import check_design
from tests.campaigns.random_designs import with_random_weights


@pytest.mark.parametrize(
    ("rounding", "overflow"),
    [("half-even", "saturate"), ("half-even", "wrap"), ("truncate", "saturate")],
)
def test_where_ties_and_overflows_are_common(rounding, overflow):
    """Words are so short, and the step so large, that a tie often follows a saturated error."""
    q = Precision("Q1.1", "Q2.6", "Q1.3", 8, rounding, overflow)
    design = Design(taps=2, bias=False, step=1, arch="lookahead", precision=q)
    assert not form_of(design).two_clock
    assert check_design(with_random_weights(design, seed=2), samples=300).require().samples > 200
