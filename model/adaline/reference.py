"""The learning rules in plain NumPy, as a textbook would print them.

This is docs/arithmetic.md as a program. It is slow, and shares no arithmetic with the compiled
engine or the hardware, which are tested equal to it.
"""

from collections import deque
from fractions import Fraction
from itertools import zip_longest
from typing import Any, NamedTuple, assert_never

import numpy as np
from numpy.typing import ArrayLike, NDArray

from adaline.design import Design
from adaline.formats import Q, split_step
from adaline.reference_equalizer import Decider
from adaline.reference_guard import Guard, octave
from adaline.reference_mains import Mains
from adaline.reference_numbers import converted, fitted, rounded, values_of, words_of
from adaline.spec import rules
from adaline.spec.guard import EMPHASIS_SHIFT
from adaline.spec.lookahead import form_of
from adaline.spec.widths import gain_dropped_bits
from adaline.stream import FREEZE, KNOWN, LAST, SHRINK_MASK, SHRINK_SHIFT, Results, Stream


def lms(X: ArrayLike, d: ArrayLike, step: float) -> tuple[NDArray[Any], NDArray[Any]]:
    """Widrow and Hoff's rule, from zero weights. Returns the weights, and each row's error."""
    rows, errors = np.asarray(X, float), []
    weights = np.zeros(rows.shape[1])
    for x, target in zip(rows, np.asarray(d, float), strict=True):
        error = target - weights @ x
        weights += step * error * x
        errors.append(error)
    return weights, np.array(errors)


def sign(nets: Any) -> Any:
    return np.where(nets >= 0, 1, -1).astype(nets.dtype)


def factor(values: Any, kind: rules.Factor) -> Any:
    """What the update takes from the error, or from the inputs."""
    match kind:
        case "value":
            return values
        case "sign":
            return np.sign(values)
    assert_never(kind)


def products(weights: Any, x: Any) -> Any:
    """Σ w·x for each unit. A complex x is two rows, as each output's weights are."""
    if x.ndim == 1:
        return weights @ x
    re, im = weights[::2], weights[1::2]
    return np.column_stack((re @ x[0] - im @ x[1], re @ x[1] + im @ x[0])).ravel()


def direction(errors: Any, unit: int, x: Any) -> Any:
    """error · conj(x), for one row of weights."""
    if x.ndim == 1:
        return errors[unit] * x
    re, im = errors.reshape(-1, 2)[unit // 2]
    return im * x[0] - re * x[1] if unit % 2 else re * x[0] + im * x[1]


def emphasised(now: Any, before: Any, q: Q | None) -> Any:
    """Half of v[n] − ⅞·v[n−1], which makes speech nearly white."""
    return rounded((now - before + rounded(before / 2**EMPHASIS_SHIFT, q)) / 2, q, "half-up")


class Lesson(NamedTuple):
    """What one sample has to teach: w += step · error · x, in these units."""

    units: list[int]
    step: Any
    errors: Any
    x: Any


class Reference:
    """Any design, in float or bit-true. Like `Learner`, it takes and gives words in fixed point.

    A Rule II net learns only if `teach_layers` says so, because its core doesn't.
    """

    def __init__(self, design: Design, teach_layers: bool = False) -> None:
        self.design, self.rule, q = design, design.learning_rule, design.precision
        self.learns = design.learns_on_chip or teach_layers
        self.input, self.output, self.weight, self.coefficient = (
            getattr(q, name, None) for name in ("input", "output", "weight", "coefficient")
        )
        self.rounding, self.overflow = (q.rounding, q.overflow) if q else ("", "")
        self.number: Any = Fraction if q else float
        self.layers = [converted(w, self.weight) for w in design.layer_weights()]  # (units, inputs)
        self.seen = self.layers[0].copy()  # what the sums read
        self.line = values_of(
            np.zeros((design.inputs * design.parts, design.taps or 1), int), self.input
        )
        self.fed_back = converted(np.zeros((design.port_targets, design.feedback_taps)), self.input)
        self.decider = Decider(design) if design.constellation else None
        self.bulk = deque([self.line[:, 0]] * design.bulk_delay)
        self.waiting: list[Lesson] = []  # the newest first
        self.peaks = [(self.number(0), self.number(0))] * design.samples_per_clock  # NLMS's
        self.last_stale_error = self.number(0)
        self.last_couplings: list[Any] = []
        self.past_errors: list[Any] = []
        self.mains = Mains(design) if design.hum else None
        self.guard = Guard(design)
        self.candidate, self.background = self.seen.copy(), self.seen.copy()
        self.last_sample: Any = (self.number(0),) * 3  # its x, d and error

    @property
    def weights(self) -> NDArray[Any]:
        return words_of(self.layers[0], self.weight)

    @property
    def place(self) -> int:
        """This sample's, in its beat. Lessons leave in whole beats, so those that wait tell."""
        return len(self.waiting) % self.design.samples_per_clock

    def run(self, stream: Stream) -> Results:
        inputs, targets = (
            values_of(stream.inputs, self.input),
            values_of(stream.targets, self.output),
        )
        samples = map(self.sample, inputs, targets, stream.control.tolist())
        nets, errors = (
            words_of(np.array(each), self.output) for each in zip(*samples, strict=True)
        )
        decision = self.decider.codes if self.decider else self.decision
        return Results(nets, errors, np.array([decision(r) for r in values_of(nets, self.output)]))

    def sample(self, inputs: Any, targets: Any, control: int) -> tuple[Any, Any]:
        """Each unit's net and error. Then it learns."""
        self.bulk.append(np.array(self.mains.waves(targets[0])) if self.mains else inputs)
        for newest in self.bulk.popleft().reshape(self.design.samples_per_symbol, -1):
            self.line = np.column_stack((newest, self.line[:, :-1]))
        x, d = self.input_vector(), targets.repeat(self.design.nets // len(targets))
        step = self.number(self.design.step) / 2 ** (control >> SHRINK_SHIFT & SHRINK_MASK)
        learns = self.learns and not control & FREEZE
        if self.rule.is_layered:
            return self.rule_two(x, d, step, learns)
        if self.design.guarded:
            return self.two_paths(x, d, step, learns)

        if self.design.architecture.looks_ahead:
            nets, teaching = self.look_ahead(x, d)
            errors = self.errors(d, nets)
        elif self.decider:
            nets = self.nets(self.seen, x)
            if not self.place:
                self.decider.begin_beat()
            known, detects = bool(control & KNOWN), learns and not self.place
            errors, teaching, symbols = self.decider.judge(nets, d, known, detects)
            symbols = fitted(rounded(symbols, self.input, self.rounding), self.input, self.overflow)
            self.fed_back = np.column_stack((symbols, self.fed_back))[:, :-1]
            d = 0 * d  # NLMS's ε takes no account of it
        else:
            nets = self.nets(self.seen, x)
            teaching = errors = self.errors(d, nets)
        units = self.learning_units(nets, d) if learns else []
        self.waiting.insert(0, Lesson(units, self.normalised(step, x, d), teaching, x))
        while len(self.waiting) > (0 if control & LAST else self.design.stale_samples):
            size = self.design.samples_per_clock
            self.waiting, beat = self.waiting[:-size], self.waiting[-size:]
            self.adapt(self.layers[0], *beat, leak=size * self.design.leak)
        if control & LAST or not self.design.batched:
            self.seen = self.layers[0].copy()
        return nets, errors

    def input_vector(self) -> Any:
        """A complex one is a row of real parts, and a row of imaginary ones."""
        parts = self.design.parts
        re, *im = (np.append(self.line[p::parts], self.fed_back[p::parts]) for p in range(parts))
        x = self.with_bias(re)
        return np.vstack((x, np.append(im, [self.number(0)] * self.design.bias))) if im else x

    def with_bias(self, x: Any) -> Any:
        return np.append(x, self.number(1)) if self.design.bias else x

    def weighted_sum(self, weights: Any, x: Any) -> Any:
        return rounded(products(rounded(weights, self.coefficient), x), self.output, self.rounding)

    def nets(self, weights: Any, x: Any) -> Any:
        return self.fit(self.weighted_sum(weights, x))

    def fit(self, values: Any) -> Any:
        return fitted(values, self.output, self.overflow)

    def errors(self, d: Any, nets: Any) -> Any:
        match self.rule.criterion:
            case "difference":
                return self.fit(d - nets)
            case "perceptron":
                return self.fit(d - sign(nets))
        assert_never(self.rule.criterion)

    def change(self, lesson: Lesson, unit: int) -> Any:
        """The delta rule."""
        errors = factor(lesson.errors, self.rule.error_factor)
        if places := gain_dropped_bits(self.design):
            share = Fraction(split_step(self.design.step)[0], 2**places)
            errors = rounded(share * errors, self.output, self.rounding) / share
        x = factor(lesson.x, self.rule.data_factor)
        return rounded(lesson.step * direction(errors, unit, x), self.weight, self.rounding)

    def adapt(self, weights: Any, *beat: Lesson, leak: float = 0) -> None:
        """The weights take a beat's changes as one."""
        for unit in {unit for lesson in beat for unit in lesson.units}:
            change = sum(self.change(lesson, unit) for lesson in beat if unit in lesson.units)
            leaked = rounded(self.number(leak) * weights[unit], self.weight, self.rounding)
            weights[unit] = fitted(weights[unit] + change - leaked, self.weight, self.overflow)

    def normalised(self, step: Any, x: Any, d: Any) -> Any:
        match self.rule.step:
            case "constant":
                return step
            case "normalised":
                power = (x * x).sum()
                return step / self.divisor(power + self.epsilon(power, d))
            case "guarded":  # in a frozen core; one that learns takes `two_paths`
                return step
        assert_never(self.rule.step)

    def divisor(self, norm: Any) -> Any:
        """Fixed point divides by 2**⌊log₂(1.5·norm)⌋."""
        return norm if self.input is None else Fraction(2) ** octave(3 * norm / 2)

    def epsilon(self, power: Any, d: Any) -> Any:
        """NLMS's. Unless it is given, it follows the inputs' and the target's peak power."""
        given, count = self.design.epsilon, 2 ** (self.design.fan_in - 1).bit_length()
        q = self.input and self.input * self.input
        if given is not None:
            return max(rounded(Fraction(given), q, "half-even"), Fraction(q.lsb)) if q else given
        floor: Any = rules.FLOAT_EPSILON_FLOOR
        if self.input and q:
            floor = Fraction(q.lsb) * (1 if self.input.bipolar else count)
        input_peak, target_peak = self.peaks[self.place]
        input_peak -= rounded(input_peak / 2**rules.INPUT_DECAY_SHIFT, q)
        target_peak -= rounded(target_peak / 2**rules.TARGET_DECAY_SHIFT, q)
        boost = self.number(self.design.epsilon_share) * 2**rules.EPSILON_SHIFT
        loudest = count * max(d * d) / self.number(self.design.expected_gain) ** 2
        peaks = max(input_peak, boost * power), max(target_peak, rounded(loudest, q))
        self.peaks[self.place] = peaks
        return rounded(sum(peaks) / 2**rules.EPSILON_SHIFT, q) + floor

    def learning_units(self, nets: Any, d: Any) -> list[int]:
        match self.rule.chooser:
            case "all" | "trial-flips":
                return list(range(len(nets)))
            case "nearest-wrong":  # Rule I: in each wrong vote, the wrong unit nearest zero
                votes = np.arange(len(nets)).reshape(self.design.outputs, -1)
                lost = sign(self.scores(nets)) != sign(d[votes[:, 0]])
                wrong = (vote[sign(nets[vote]) != sign(d[vote])] for vote in votes[lost])
                return [units[np.argmin(abs(nets[units]))] for units in wrong]
        assert_never(self.rule.chooser)

    def scores(self, nets: Any) -> Any:
        """A net for each output: under Rule I, the one that tips its vote."""
        if not self.rule.votes:
            return nets
        return np.sort(nets.reshape(self.design.outputs, -1))[:, -self.design.votes_needed]

    def decision(self, nets: Any) -> int:
        scores = self.scores(nets)
        return int(sign(scores)[0] if self.design.outputs == 1 else scores.argmax())

    def look_ahead(self, x: Any, d: Any) -> tuple[Any, Any]:
        """The net, corrected for the updates that still wait, and the error to learn from."""
        form = form_of(self.design) if self.output else None
        coupling, stale_format = (form.coupling, form.stale_error) if form else (None, None)
        stale_error = fitted(d - self.weighted_sum(self.seen, x), stale_format, self.overflow)
        g = [rounded(u.step * (u.x @ x), coupling) if u.units else 0 for u in self.waiting]
        total, factors = stale_error, g
        if form and form.two_clock and g:  # the last error gives way to its own formula
            total = stale_error - g[0] * self.last_stale_error
            pairs = zip_longest(g[1:], self.last_couplings, fillvalue=0)
            factors = [0, *(now - rounded(g[0] * before, coupling) for now, before in pairs)]
        total = total - sum(h * e for h, e in zip(factors, self.past_errors, strict=False))
        corrected = rounded(total, self.output, self.rounding)
        self.last_stale_error, self.last_couplings = stale_error, g
        self.past_errors = [self.fit(corrected), *self.past_errors[: len(g)]]
        return self.fit(d - corrected), self.fit(corrected)

    def two_paths(self, x: Any, d: Any, step: Any, learns: bool) -> tuple[Any, Any]:
        """The foreground's net and error. Then each path learns, and the guard may copy."""
        foreground, (last_x, last_d, last_errors) = self.layers[0], self.last_sample
        nets = self.nets(foreground, x)
        errors = self.errors(d, nets)
        self.last_sample = x, d, errors
        if not learns:
            return nets, errors

        bright_x = emphasised(x, last_x, self.input)
        bright_d = emphasised(d, last_d, self.output)
        background_errors = self.errors(bright_d, self.nets(self.background, bright_x))
        bright_errors = emphasised(errors, last_errors, self.output)[0], background_errors[0]
        self.guard.listen(errors[0], d[0], nets[0], *bright_errors)
        norm, bright_norm = self.guard.norms(x @ x, bright_x @ bright_x, errors[0])
        brake = self.guard.brake(norm)
        candidate_errors = self.errors(d, self.nets(self.candidate, x))
        block_ends, adopts = self.guard.score(errors[0], candidate_errors[0], nets[0], d[0])

        if adopts:
            foreground[:] = self.candidate
        elif brake is not None:
            self.adapt(foreground, Lesson([0], step / self.number(2) ** (norm + brake), errors, x))
        if block_ends:
            self.candidate = self.background.copy()
        step = 2 * step / self.number(2) ** bright_norm
        self.adapt(self.background, Lesson([0], step, background_errors, bright_x))
        return nets, errors

    def rule_two(self, x: Any, d: Any, step: Any, learns: bool) -> tuple[Any, Any]:
        """Layer by layer, teach the units whose flip leaves fewer outputs wrong."""
        outputs = self.forward(x, 0)
        for number, weights in enumerate(self.layers if learns else []):
            wrong = sign(self.forward(x, number)) != sign(d)
            nets = self.nets(weights, x)
            is_last = number == len(self.layers) - 1
            units = np.flatnonzero(wrong).tolist() if is_last else self.flip(nets, number, d, wrong)
            errors = self.fit(-sign(nets) - nets)
            self.adapt(weights, Lesson(units, step / self.divisor(max(x @ x, 1)), errors, x))
            x = self.with_bias(sign(self.nets(weights, x)))
        return outputs, self.errors(d, outputs)

    def forward(self, x: Any, first: int) -> Any:
        """The outputs' nets, for these inputs to layer `first`."""
        for weights in self.layers[first:-1]:
            x = self.with_bias(sign(self.nets(weights, x)))
        return self.nets(self.layers[-1], x)

    def flip(self, nets: Any, layer: int, d: Any, wrong: Any) -> list[int]:
        """The first of the units nearest zero, or failing that the first pair, whose flip helps."""
        near = np.argsort(abs(nets), kind="stable")[: rules.TRIED_UNITS].tolist()
        pairs = [[a, b] for place, b in enumerate(near) for a in near[:place]]
        for units in [[unit] for unit in near] + pairs:
            signs = sign(nets)
            signs[units] *= -1
            if sum(sign(self.forward(self.with_bias(signs), layer + 1)) != sign(d)) < sum(wrong):
                return units
        return []
