"""The kinds of signal course, and which one a design takes."""

from collections.abc import Callable

from adaline.course.protocol import Review
from adaline.course.run import History
from adaline.course.scoring import Score
from adaline.course.signals import Block, SignalCourse
from adaline.course.signals.account import hum_account
from adaline.course.signals.hum import review_hum
from adaline.course.signals.waves import with_waves
from adaline.data import Signals
from adaline.design import Design
from adaline.options import Options, own_step
from adaline.stream import Stream


def signal_course(design: Design, signals: Signals, bipolar: bool) -> SignalCourse:
    return (HumCourse if design.hum else SignalCourse)(design, signals, bipolar)


class HumCourse(SignalCourse):
    """A noisy signal, with the core's own sines as its reference."""

    def __init__(self, design: Design, signals: Signals, bipolar: bool) -> None:
        super().__init__(design, with_waves(design, signals), bipolar)
        self.may_be_a_call = False

    def applied(self, design: Design, block: Block) -> Stream:
        """It goes on learning, as its weights are of use only while they follow the hum's phase."""
        return self.stream(design, block, 0)

    def step_trial(self, design: Design) -> Callable[[Design], float] | None:
        return None if own_step(design) else super().step_trial(design)

    def review(self, trained: Design, score: Score, history: History, given: Options) -> Review:
        return review_hum(trained, self.task.wanted)

    def remarks(self, design: Design, score: Score, history: History) -> tuple[str, ...]:
        return hum_account(design, history)
