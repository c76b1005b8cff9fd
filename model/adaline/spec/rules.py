"""The learning rules, each as a choice for every stage. Help and the datasheet read this table.

Whatever computes a stage matches on the rule's part for it, and ends in `assert_never`. So a part
that a stage doesn't know is an error there, and never runs as LMS.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, assert_never

Factor = Literal["value", "sign"]

# NLMS's automatic ε is the sum of two held peaks, scaled down by 2**EPSILON_SHIFT. The inputs'
# outlasts a long pause. The target's fades sooner, so that a burst there isn't felt for long.
EPSILON_SHIFT = 9
INPUT_DECAY_SHIFT = 20
TARGET_DECAY_SHIFT = 13
FLOAT_EPSILON_FLOOR = 2.0**-600  # only keeps 0/0 out of digital silence

TRIED_UNITS = 8  # of each layer, nearest zero first, that Rule II tries flipping
RESTART_EPOCHS = 50  # without success, after which Rule II's weights start afresh


@dataclass(frozen=True)
class Rule:
    """Each unit that the chooser picks learns by w += step · error factor · data factor."""

    name: str
    criterion: Literal["difference", "perceptron"]
    step: Literal["constant", "normalised", "guarded"]
    error_factor: Factor
    data_factor: Factor
    chooser: Literal["all", "nearest-wrong", "trial-flips"]
    formula: str
    on_chip: bool = True

    @cached_property
    def parts(self) -> tuple[str, ...]:
        return self.criterion, self.step, self.error_factor, self.data_factor, self.chooser

    @cached_property
    def compared(self) -> str:
        """What the error sets against the target."""
        match self.criterion:
            case "difference":
                return "net"
            case "perceptron":
                return "sign"
        assert_never(self.criterion)

    @cached_property
    def learns_from_signs(self) -> bool:
        """Whether only the quantizer's output is meant to match the target, and not the net."""
        return self.compared == "sign" or self.is_madaline

    @cached_property
    def is_madaline(self) -> bool:
        return self.chooser != "all"

    @cached_property
    def votes(self) -> bool:
        return self.chooser == "nearest-wrong"

    @cached_property
    def is_layered(self) -> bool:
        return self.chooser == "trial-flips"

    @cached_property
    def has_epsilon(self) -> bool:
        """Rule II normalises its step too, but by a power of at least 1."""
        return self.step != "constant" and not self.is_layered

    @cached_property
    def is_guarded(self) -> bool:
        """Whether a second filter learns in the background, and a guard brakes the first."""
        return self.step == "guarded"

    @cached_property
    def is_linear(self) -> bool:
        """Whether it follows the square error's gradient, which is what LMS's theory is about."""
        delta = (self.criterion, *self.parts[2:]) == ("difference", "value", "value", "all")
        return delta and not self.is_guarded

    @cached_property
    def is_lms(self) -> bool:
        return self.is_linear and self.step == "constant"

    @cached_property
    def takes_a_sign(self) -> bool:
        return is_sign(self.error_factor) or is_sign(self.data_factor)

    @cached_property
    def can_run_away(self) -> bool:
        """Whether its updates grow with the error, without bound."""
        return not (self.learns_from_signs or is_sign(self.error_factor))


def is_sign(factor: Factor) -> bool:
    """Whether the factor is only ever −1, 0 or +1. Any other keeps the format of its value."""
    match factor:
        case "value":
            return False
        case "sign":
            return True
    assert_never(factor)


_DELTA, _NORMALISED = "μ·error·x_i", "μ·error·x_i / norm"
_TABLE = (
    Rule("lms", "difference", "constant", "value", "value", "all", _DELTA),
    Rule("nlms", "difference", "normalised", "value", "value", "all", _NORMALISED),
    Rule("two-path", "difference", "guarded", "value", "value", "all", f"{_NORMALISED} / 2^brake"),
    Rule("sign-error", "difference", "constant", "sign", "value", "all", "μ·sgn(error)·x_i"),
    Rule("sign-data", "difference", "constant", "value", "sign", "all", "μ·error·sgn(x_i)"),
    Rule("sign-sign", "difference", "constant", "sign", "sign", "all", "μ·sgn(error)·sgn(x_i)"),
    Rule("perceptron", "perceptron", "constant", "value", "value", "all", _DELTA),
    Rule("madaline-1", "difference", "constant", "value", "value", "nearest-wrong", _DELTA),
    Rule(
        "madaline-2",
        "difference",
        "normalised",
        "value",
        "value",
        "trial-flips",
        _NORMALISED,
        False,
    ),
)
RULES = {rule.name: rule for rule in _TABLE}
assert len({rule.parts for rule in _TABLE}) == len(_TABLE), "a rule needs a part of its own"
