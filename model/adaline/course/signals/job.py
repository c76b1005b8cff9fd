"""Whether a filter does its job, judged against doing nothing and against least squares."""

import numpy as np

from adaline.answer import Answer
from adaline.course.scoring import BEHIND_DB, EXACT, FINISHED, NEAR_DB, decibels
from adaline.course.signals.fitting import Fit
from adaline.course.signals.holding import beats
from adaline.parts import Values, squares

_SHALLOW = 1 / 16
_CHANCE = 10  # times what the weights' own noise should leave


def judge(
    errors: Values, idle: Values, best: Fit | None, nothing: str, held: bool = True
) -> Answer:
    """`errors` are with `held` weights, `idle` those of doing `nothing`, and `best` the optimum."""
    error, power = float(np.mean(squares(errors))), float(np.mean(squares(idle)))
    if not power:
        return Answer("bad", "The desired signal is silent, so there is nothing to learn.")
    gain = decibels(power, max(error, EXACT * power))
    possible = None if best is None else decibels(power, max(best.error, EXACT * power))
    if gain < NEAR_DB and not beats(errors, idle):
        text = f"The filter does no better than {nothing}"
        if possible is None or possible < 1:
            return Answer("bad", f"{text}, and nothing suggests that one of this length could.")
        return Answer("bad", f"{text}, where least squares gains {possible:.1f} dB.")
    places = 1 + (gain < 1)
    manner = "With its weights held" if held else "While it follows a response that moves"
    text = f"{manner}, the filter beats {nothing} by {gain:.{places}f} dB"
    if best is None or possible is None:
        return Answer("good", f"{text}.")
    text += f", where least squares gains {possible:z.{places}f} dB."
    wanted = min(possible, decibels(1, FINISHED))
    if gain < max(wanted - BEHIND_DB, wanted / 4):
        return Answer("doubtful" if gain >= wanted / 2 else "bad", text)
    # Under a loud wanted signal those figures are close, whatever is left of the interference.
    left, removable = error - best.error, power - best.error
    chance = _CHANCE * best.error * (len(best.best.R) + _CHANCE) / len(errors)
    if left > max(_SHALLOW * removable, chance):
        return Answer("doubtful", f"{text} It leaves {left / removable:.0%} of what that removes.")
    return Answer("good", text)
