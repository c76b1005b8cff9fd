"""Whether an equalizer does its job."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from adaline.answer import Answer, Status
from adaline.course.equalizer import delays
from adaline.course.equalizer.capture import Capture, last_quarter
from adaline.course.equalizer.causes import Causes
from adaline.course.equalizer.quality import (
    CLOSED_EYE,
    OPEN_EYE,
    apparent_mse_at,
    error_rate,
    is_clear,
)
from adaline.course.equalizer.scores import PREAMBLE_LOST, fault_in, preamble_error, sent_for
from adaline.course.equalizer.symbols import nearest
from adaline.course.protocol import Review
from adaline.course.run import History
from adaline.course.scoring import Score, decibels
from adaline.design import Design
from adaline.finding import Finding
from adaline.options import Options
from adaline.parts import Values

TRAINED_BEHIND_DB, BLIND_BEHIND_DB = 1.25, 2.5  # of least squares at its best delay
# A stretch of the history is open below the first. It is closed above the third, or from the
# second if that is far above the usual error.
_EYE_ERROR_RATES = (OPEN_EYE, 2 * OPEN_EYE, 3 * CLOSED_EYE)
_FINISHED = 1e-5  # an error this low isn't held against a lower one
_FITTED_ROWS = 1 << 14


@dataclass(frozen=True, eq=False)
class Ending:
    """A float run, with its outputs in the stretch that is scored."""

    capture: Capture
    design: Design
    outputs: Values
    score: Score
    history: History

    @cached_property
    def fault(self) -> str:
        return fault_in(self.outputs, self.score, self.capture, self.design)

    def review(self, given: Options, unequalized: Score) -> Review:
        score, slicer, mer_db = self.score, self.design.slicer, self.score.mer_db or 0.0
        ser = error_rate(slicer, score, self.outputs)
        causes = Causes(self.capture, self.design, given, mer_db)
        if self.fault:
            return self._closed(ser, causes)

        if wrong := next(self._misreadings(causes), None):
            return Review(Answer("bad", "Its symbols aren't those that were sent."), (wrong,))

        least = self._least_error()
        text = f"The eye is open: its MER is {mer_db:.1f} dB, from {unequalized.mer_db:z.1f} dB"
        if least:
            text += f", and the best fixed filter's is {decibels(score.power, least):z.1f} dB"
        text += f". {self._errors(ser)}"
        findings = [*causes.carrier(self.outputs), *causes.clock(), *self._lost_lock()]
        allowed = TRAINED_BEHIND_DB if self.design.recipe.training_symbols else BLIND_BEHIND_DB
        behind = decibels(score.settled_mse, max(least, _FINISHED)) if least else 0.0
        if not findings and (behind > allowed or ser > OPEN_EYE):
            findings += causes.settings()
        if not findings and behind > allowed:
            evidence = f"It ends {behind:.1f} dB short of least squares at the best delay."
            advice = "It needs a longer capture, more training symbols or fewer taps."
            findings.append(Finding("slow-convergence", evidence, advice=advice))
        if not findings and ser > OPEN_EYE:
            findings += causes.shape()
        status: Status = "doubtful" if findings or ser > OPEN_EYE else "good"
        return Review(Answer(status, text), tuple(findings))

    def _misreadings(self, causes: Causes) -> Iterator[Finding]:
        """With no sent symbols to score by, an eye can be open on a part of the data."""
        if self.score.ser is not None:
            return
        if preamble_error(self.capture, self.design) > PREAMBLE_LOST:
            yield from causes.preamble()
        per_symbol = self.design.samples_per_symbol
        yield from causes.spacing(count for count in range(1, per_symbol) if not per_symbol % count)
        slicer = self.design.slicer
        if not is_clear(slicer, self.outputs):
            yield from causes.constellation()
        elif not self.design.recipe.training_symbols and slicer.top_code > 1 and not slicer.is_ring:
            yield from causes.constellation(["bpsk" if slicer.is_real else "qpsk"])

    def account(self) -> tuple[str, ...]:
        """Which of the output's symbols can be used, and how they lie against the sent ones."""
        capture, design = self.capture, self.design
        if self.fault:
            return ()
        recipe, active = design.recipe, capture.active(design)
        opened, sentences = _eye(capture, design, self.history)[0], []
        if len(active) < capture.symbols - design.taps:
            sentences.append(
                f"It learns from symbols {active.start + 1:,} to {active.stop:,} "
                f"of {capture.symbols:,}, and is frozen for the rest."
            )
        if opened and (_opens_late(capture, design, opened) or not recipe.training_symbols):
            sentences.append(f"The eye is open by symbol {opened:,}.")
        if opened and not recipe.training_symbols:
            degrees = 360 // design.slicer.turns
            sentences.append(
                f"A blind start leaves the symbols turned by some multiple of {degrees}°."
            )
        return tuple(sentences)

    def _closed(self, ser: float, causes: Causes) -> Review:
        text = f"{self.fault.capitalize()}."
        if self.score.ser is not None:
            text += f" {self._errors(ser)}"
        suspects = (causes.carrier(self.outputs), causes.clock(), causes.settings())
        others = causes.preamble(), causes.constellation(), causes.spacing(), causes.shape()
        finding = next(chain(*suspects, *others), None)
        if finding is None and not self.design.recipe.training_symbols:
            text += " No blind start that was tried opens it: give training symbols with --desired."
        return Review(Answer("bad", text), (finding,) if finding else ())

    def _errors(self, ser: float) -> str:
        count = self.score.unseen
        if self.score.ser is not None:
            return (
                f"Of {count:,} symbols that it didn't train on, {round(ser * count):,} are wrong."
            )
        share = f"about {ser:.1%}" if ser >= 0.001 else "under 0.1%"
        return f"That is an estimate, as the symbols scored aren't known: {share} are wrong."

    def _least_error(self) -> float:
        """At the best delay, on the same symbols; 0 if they are too few to tell."""
        design = self.design
        final = last_quarter(self.capture.active(design))[-_FITTED_ROWS:]
        outputs = self.outputs[-len(final) :]
        shown, sent = sent_for(self.capture, design, final, outputs)
        if sent is None or len(shown) < len(outputs):
            sent = nearest(design.slicer, outputs)
        found = delays.best_shift(design, self.capture.vectors(final), sent)
        return found[1] if found else 0.0

    def _lost_lock(self) -> Iterator[Finding]:
        opened, closed = _eye(self.capture, self.design, self.history)
        if closed is not None:
            evidence = f"The eye was open, and closed again near symbol {closed:,}."
            advice = (
                "A fade, a gap or a jump in phase lies there, after which symbols may be turned."
            )
            yield Finding("lost-lock", evidence, advice=advice)
        elif (
            self.score.ser is None
            and _opens_late(self.capture, self.design, opened)
            and preamble_error(self.capture, self.design) > PREAMBLE_LOST
        ):
            evidence = f"The eye opened only near symbol {opened:,}, and its weights no longer "
            evidence += "fit the preamble, so the symbols may be turned or delayed."
            yield Finding("lost-lock", evidence, advice="Send a longer preamble.")


def _eye(capture: Capture, design: Design, history: History) -> tuple[int | None, int | None]:
    """In the first pass: the symbol by which it is open, and one at which it has closed again."""
    active, starts = capture.active(design), np.append(0, history.samples[:-1])
    inside = (starts >= active.start) & (history.samples <= active.stop)
    ends, errors = history.samples[inside], history.mse[inside]
    wide, narrow, shut = (apparent_mse_at(design.slicer, ser) for ser in _EYE_ERROR_RATES)
    if not (errors < wide).any():
        return None, None
    usual = np.median(errors[len(errors) * 3 // 4 :])
    settled = int(np.argmax(errors < min(2 * usual, wide)))
    closed = ends[settled:][errors[settled:] > np.clip(4 * usual, narrow, max(shut, 2 * usual))]
    return int(ends[np.argmax(errors < wide)]), int(closed[0]) if len(closed) else None


def _opens_late(capture: Capture, design: Design, opened: int | None) -> bool:
    """Whether that is after the training symbols, by more than the history can resolve."""
    taught = capture.taught(design, range(capture.symbols))
    return bool(opened and taught and opened > taught.stop + capture.symbols // 128)
