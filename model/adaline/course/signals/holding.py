"""A filter's errors with held weights: a copy taken a few hundred samples earlier.

The running error rewards a filter for following the signal that it should leave alone. An old
copy of the weights knows nothing of that signal's present, so only what they learned counts.
"""

from typing import NamedTuple

import numpy as np

from adaline.course.control import held
from adaline.course.signals.fitting import Excerpt, spun, steady_fit
from adaline.design import Design, direct_form, given_its_inputs, learning_form
from adaline.learner import Learner, energy
from adaline.parts import Values, from_parts, squares
from adaline.stream import Stream

_HOP = 256  # samples between copies, each of which serves from one hop later, for one hop
_LEAST_HOPS = 16
_BLOCKS = 32
_BEYOND_CHANCE = 3.5  # standard errors; the step and the lag are the best of many


class Errors(NamedTuple):
    held: Values
    running: Values

    def cost(self, steady: Values | None) -> float:
        """The mean square by which runs are ranked. `steady` is the best fixed filter's error.

        Unless the held weights beat that filter, the response stands still, and `steady` is the
        signal to keep. A run is then charged for all that it does to that signal, which the held
        error shows only through noise, and misses between two copies.
        """
        if steady is None or beats(self.held, steady):
            return energy(self.held) / len(self.held)
        return (energy(steady) + energy(self.running - steady)) / len(steady)


def errors_of(design: Design, stream: Stream, settled: int, offset: float = 0.0) -> Errors:
    """For the samples from `settled` on, of a float design. The stream is past the bulk delay.

    Where a carrier `offset` spins the response, each copy of the weights spins along with it.
    """
    design = given_its_inputs(learning_form(design))
    learner, examiner = Learner(design), Learner(direct_form(design))
    frozen = Stream(stream.inputs, stream.targets, held(len(stream)))
    hop = max(min(_HOP, len(stream) // _LEAST_HOPS), 1)
    examiner.nets_and_errors(frozen[max(settled - design.taps, 0) : settled])
    stale, running, learned = [], [], 0

    def joined(parts: Values) -> Values:
        return from_parts(parts, design.is_complex)[:, 0]

    for start in range(settled, len(stream), hop):
        copied = max(start - hop, 0)
        running.append(learner.nets_and_errors(stream[learned:copied])[1])
        learned = copied
        examiner.copy_weights(learner)
        nets, errors = map(joined, examiner.nets_and_errors(frozen[start : start + hop]))
        stale.append(errors + nets - spun(nets, offset, start - copied) if offset else errors)
    running.append(learner.nets_and_errors(stream[learned:])[1])
    return Errors(np.concatenate(stale), joined(np.concatenate(running)[settled:]))


def steady_errors(excerpt: Excerpt, taps: int, bias: bool) -> Values | None:
    """Of the best fixed filter, from `settled` on. None if it is too long, or the path moves."""
    errors = []
    for start in 0, excerpt.settled:
        if not (best := steady_fit(excerpt, taps, start)):
            break
        errors.append(best.errors(excerpt)[excerpt.settled :])
    if not errors:
        return None
    whole, late = (each - each.mean() for each in (errors[0], errors[-1]))
    flattery = 1 + 2 * taps * excerpt.channels / len(late)
    if beats(late * flattery, whole):
        return None
    return whole if bias else errors[0]


def quick_errors(excerpt: Excerpt, taps: int) -> Values:
    """The running errors of NLMS at a large step, for signals of about unit power."""
    is_complex = np.iscomplexobj(excerpt.inputs)
    design = Design(
        excerpt.channels, taps, bias=False, is_complex=is_complex, rule="nlms", step=0.5
    )
    stream = excerpt.stream(np.zeros(len(excerpt.targets), np.uint8))
    return from_parts(Learner(design).nets_and_errors(stream)[1], is_complex)[:, 0]


def beats(errors: Values, others: Values) -> bool:
    """Beyond chance, by Student's test over blocks that are taken to be independent."""
    if len(errors) < _BLOCKS or not energy(errors) < energy(others):
        return False
    if energy(errors) < energy(others) / 2:
        return True
    starts = np.arange(_BLOCKS) * len(errors) // _BLOCKS
    left, before = (np.add.reduceat(squares(each), starts) for each in (errors, others))
    # Loud blocks count for more, but not so much more that a few bursts are the whole test.
    gains = (before - left) / np.sqrt(before + left + np.finfo(float).tiny)
    return bool(gains.mean() * _BLOCKS**0.5 > _BEYOND_CHANCE * gains.std(ddof=1))
