"""Where the sent symbols lie in a capture, and which of them a blind equalizer gives."""

import math
from typing import NamedTuple

import numpy as np

from adaline.course.equalizer.capture import Capture
from adaline.course.equalizer.symbols import Sent
from adaline.course.scaling import Reals
from adaline.design import Design
from adaline.parts import Values, squares, transforms

SEARCHED = 1 << 18  # symbols, from where the signal begins
_TEMPLATE = 1024  # symbols that are looked for
_SEGMENT = 64  # of those, over which a carrier's offset must leave the phase alone
_FRAME_SHARE = 0.7  # of the best match: an earlier one this good is an earlier frame
_DOUBT = 7  # chance passes for a match about once in e**this times


class Place(NamedTuple):
    lag: int  # the symbol of the capture that holds most of the first one sent
    found: bool  # else it is only the likeliest


def locate(capture: Capture, sent: Sent, mirrored: bool = False) -> Place:
    """The sent symbols may begin anywhere in the capture, or before it."""
    span = capture.survey.span
    searched = range(max(span.start - _SEGMENT, 0), span.stop)[:SEARCHED]
    rows = capture.rows(searched).conj() if mirrored else capture.rows(searched)
    # Most preambles come first, and a short search is a sharp one.
    for length in sorted({min(8 * _TEMPLATE, len(rows)), len(rows)}):
        lag, found = _best_match(sent.at(0, range(min(sent.count, _TEMPLATE))), rows[:length])
        if found:
            return Place(searched.start + lag, True)
    if sent.count > _TEMPLATE:
        back, found = _best_match(rows[:_TEMPLATE], sent.at(0, range(min(sent.count, SEARCHED))))
        if found:
            return Place(searched.start - back, True)
    return Place(searched.start + lag, False)


def own_delay(design: Design) -> int:
    """In symbols: where the weights are largest."""
    rows = design.layer_weights()[0][:, : design.signal_inputs].reshape(-1, design.taps)
    return int(np.square(rows).sum(axis=0).argmax()) // design.samples_per_symbol


def _best_match(template: Values, signal: Values) -> Place:
    scores, terms = match_powers(template, signal)
    lags = np.arange(len(scores)) - len(template) + 1
    white = squares(template).sum() * squares(signal).sum(axis=1).mean()
    if not white:
        return Place(0, False)
    # What chance scores is measured. In a short signal, the match itself may be most of that.
    whole = scores[len(template) - 1 :][: max(len(signal) - len(template), 1)]
    chance = np.clip(whole.mean(), white / 2, 2 * white)
    # As a logarithm, with a place less likely the later it is.
    likelihood = terms * (scores / chance - 1) - np.log(2 + abs(lags))
    early = int(np.argmax(likelihood >= min(_FRAME_SHARE * likelihood.max(), likelihood.max())))
    best = early + int(likelihood[early : early + len(template)].argmax())
    doubt = _DOUBT + math.log(2 + abs(lags[best]))
    return Place(int(lags[best]), bool(likelihood[best] > _DOUBT + math.sqrt(2 * terms * doubt)))


def match_powers(template: Values, signal: Values) -> tuple[Reals, float]:
    """For each lag at which the two overlap, summed over the segments and over all columns.

    Also gives how many independent complex terms that sum has, at least.
    """
    (forward, inverse), count = transforms(signal), len(template) + len(signal) - 1
    size = 1 << count.bit_length()
    spectra, scores = forward(signal.T, size), np.zeros(count)
    starts = range(0, len(template), _SEGMENT if len(template) > 2 * _SEGMENT else len(template))
    for start in starts:
        segment = template[start : start + starts.step][::-1].conj()
        delay = len(template) - start - len(segment)
        for column in forward(segment.T, size):
            scores[delay:] += squares(inverse(spectra * column, size)[:, : count - delay]).sum(0)
    return scores, len(starts) * (1 if np.iscomplexobj(signal) else 0.5)


def matched(design: Design, sent: Sent, results: range, outputs: Values) -> tuple[Values, range]:
    """The sent symbols, each stream delayed and turned as a blind start has left it.

    Also gives the results for which all of them are known.
    """
    reach = design.taps // design.samples_per_symbol + _SEGMENT // 4
    first = design.recipe.first_symbol
    tried = sent.known(first, results)[:_TEMPLATE]
    if not tried:
        return outputs[:0], tried
    around = sent.at(first, range(tried.start - reach, tried.stop + reach))
    given = outputs[tried.start - results.start :][: len(tried)]
    products = np.array([[np.correlate(s, y, "valid").conj() for s in around.T] for y in given.T])
    streams, known, turn = [], results, 2 * math.pi / design.slicer.turns
    for each in products:
        stream, shift = np.unravel_index(abs(each).argmax(), each.shape)
        rotation = np.exp(1j * turn * round(np.angle(each[stream, shift]) / turn))
        own_first, products[:, stream] = first + reach - int(shift), 0  # no two outputs share one
        values = sent.at(own_first, results)[:, stream]
        streams.append(values * (rotation if design.is_complex else rotation.real))
        known = sent.known(own_first, known)
    return np.column_stack(streams)[known.start - results.start :][: len(known)], known
