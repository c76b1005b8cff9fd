"""An equalizer's outputs beside the symbols that were sent."""

import math

from adaline.course.equalizer.alignment import matched
from adaline.course.equalizer.capture import Capture, within
from adaline.course.equalizer.delays import with_feedback
from adaline.course.equalizer.quality import (
    CLOSED_EYE,
    OPEN_EYE,
    apparent_mse_at,
    error_rate,
    false_lock,
    in_phase,
    likely_ser,
)
from adaline.course.scoring import Score
from adaline.design import Design
from adaline.learner import energy
from adaline.parts import Values, from_rows

ENOUGH_KNOWN = 100  # symbols to score by
PREAMBLE_LOST = 0.4  # a mean square error; 8PSK that has slipped by one symbol has 0.59
_PREAMBLE_ROWS = 512


def sent_for(
    capture: Capture, design: Design, results: range, outputs: Values
) -> tuple[Values, Values | None]:
    """The outputs whose symbols are known and weren't taught, with those; else all, with None."""
    sent, recipe = capture.sent, design.recipe
    if sent is None:
        return outputs, None
    if recipe.training_symbols:
        start = max(results.start, recipe.first_symbol + recipe.training_symbols)
        known = sent.known(recipe.first_symbol, range(min(start, results.stop), results.stop))
        symbols = sent.at(recipe.first_symbol, known)
    else:
        symbols, known = matched(design, sent, results, outputs)
    if len(known) < min(ENOUGH_KNOWN, len(results) / 2):
        return outputs, None
    return outputs[within(results, known)], symbols


def preamble_error(capture: Capture, trained: Design) -> float:
    """Of the weights that it ends with. It is large if the decisions have slipped since.

    With no training symbols it is NaN.
    """
    taught = capture.taught(trained, range(capture.symbols))[-_PREAMBLE_ROWS:]
    if not capture.sent or len(taught) <= trained.feedback_taps:
        return math.nan
    symbols = capture.sent.at(trained.recipe.first_symbol, taught)
    x, targets = with_feedback(trained, capture.vectors(taught), symbols)
    weights = from_rows(trained.layer_weights()[0], trained.is_complex)
    nets = x @ weights[:, : x.shape[1]].T + weights[:, x.shape[1] :].sum(axis=1)
    return energy(in_phase(trained.slicer, targets - nets)) / targets.size


def fault_in(outputs: Values, score: Score, capture: Capture, trained: Design) -> str:
    """Why these scored outputs aren't the symbols that were sent; or nothing."""
    slicer = trained.slicer
    if not error_rate(slicer, score, outputs) < CLOSED_EYE:
        looks_open = score.ser is not None and likely_ser(slicer, outputs) < OPEN_EYE
        return "its symbols aren't those that were sent" if looks_open else "the eye stays closed"
    # Data that isn't scrambled looks like a false lock, unless sent symbols vouch for it.
    reason = false_lock(slicer, outputs) if score.ser is None else ""
    if not reason or preamble_error(capture, trained) < apparent_mse_at(slicer, CLOSED_EYE):
        return ""
    return f"it has locked onto nothing: its error is small, but {reason}"
