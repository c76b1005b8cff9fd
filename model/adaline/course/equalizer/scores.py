"""An equalizer's outputs beside the symbols that were sent."""

from adaline.course.equalizer.alignment import matched
from adaline.course.equalizer.capture import Capture, within
from adaline.course.equalizer.delays import with_feedback
from adaline.course.equalizer.quality import in_phase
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
    """Of the weights that it ends with. It is large if the decisions have slipped since."""
    taught = capture.taught(trained, range(capture.symbols))[-_PREAMBLE_ROWS:]
    if not capture.sent or len(taught) <= trained.feedback_taps:
        return 0.0
    symbols = capture.sent.at(trained.recipe.first_symbol, taught)
    x, targets = with_feedback(trained, capture.vectors(taught), symbols)
    weights = from_rows(trained.layer_weights()[0], trained.is_complex)
    nets = x @ weights[:, : x.shape[1]].T + weights[:, x.shape[1] :].sum(axis=1)
    return energy(in_phase(trained.slicer, targets - nets)) / targets.size
