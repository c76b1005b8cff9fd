"""docs/arithmetic.md written again with APyTypes, one value at a time, sharing no model code."""

import math

from apytypes import APyCFixed, APyFixed, OverflowMode, QuantizationMode

ROUNDINGS = {
    "half-even": QuantizationMode.TIES_EVEN,
    "half-up": QuantizationMode.TIES_POS,
    "truncate": QuantizationMode.TRN,
}
OVERFLOWS = {"saturate": OverflowMode.SAT, "wrap": OverflowMode.WRAP}


def from_word(word, q):
    return APyFixed(int(word) % (1 << q.bits), int_bits=q.integer, frac_bits=q.fraction)


def to_word(value):
    bits = value.to_bits()
    return bits - (1 << value.bits) if bits >> (value.bits - 1) else bits


def whole(number):
    return APyFixed(number % (1 << 80), int_bits=80, frac_bits=0)


def sgn(value):
    return whole((to_word(value) > 0) - (to_word(value) < 0))


class Witness:
    def __init__(self, design, weight_words, delay=0):
        self.design, self.q, self.delay = design, design.precision, delay
        self.weights = [[from_word(word, self.q.weight) for word in row] for row in weight_words]
        self.latched = [list(row) for row in self.weights]
        self.lines = [
            [whole(0)] * (design.bulk_delay + max(design.taps, 1)) for _ in range(design.inputs)
        ]
        self.pending, self.overflows = [], 0
        self.peaks = [(0, 0)] * design.samples_per_clock
        self.beat = []

    def round(self, value, q):
        return value.cast(
            int_bits=max(value.int_bits, 1) + 1,
            frac_bits=q.fraction,
            quantization=ROUNDINGS[self.q.rounding],
        )

    def fit(self, value, q):
        kept = value.cast(
            int_bits=q.integer, frac_bits=q.fraction, overflow=OVERFLOWS[self.q.overflow]
        )
        kept = from_word(kept.to_bits(), q)  # APyTypes 0.5 leaves stale high bits after a wide wrap
        self.overflows += kept != value
        return kept

    def net(self, weights, x):
        bits = min(self.q.coefficient_bits, self.q.weight.bits)
        total = whole(0)
        for weight, value in zip(weights, x, strict=True):
            top = weight.cast(
                bits=bits, int_bits=weight.int_bits, quantization=QuantizationMode.TRN
            )
            total += top * value
        return self.fit(self.round(total, self.q.output), self.q.output)

    def norm_exponent(self, x, targets):
        """⌊log₂(1.5·(power + ε))⌋, of real values."""
        unit = 4**self.q.input.fraction
        count = 2 ** math.ceil(math.log2(self.design.fan_in))

        def squared_words(value):
            scaled = value * whole(unit)
            return to_word(scaled.cast(int_bits=200, frac_bits=0))

        power = sum(squared_words(value * value) for value in x)
        if self.design.epsilon is None:
            loudest = max(squared_words(d * d * whole(count)) for d in targets)
            loudest //= int(self.design.expected_gain) ** 2
            boosted = power * int(self.design.epsilon_share * 2**9)
            inputs, target = self.peaks[len(self.beat)]
            peaks = max(boosted, inputs - inputs // 2**20), max(loudest, target - target // 2**13)
            self.peaks[len(self.beat)] = peaks
            floor = 1 if self.q.input.bipolar else count
            epsilon = sum(peaks) // 2**9 + floor
        else:
            epsilon = max(1, round(self.design.epsilon * unit))
        exponent = 0
        while 2 * 2 ** (exponent + 1) <= 3 * (power + epsilon):
            exponent += 1
        return exponent - 2 * self.q.input.fraction

    def learners(self, nets, targets):
        if self.design.rule != "madaline-1":
            return range(len(nets))
        chosen, (count,) = [], self.design.units
        for output, target in enumerate(targets):
            units = range(output * count, (output + 1) * count)
            signs = [nets[unit] >= 0 for unit in units]
            vote = {"majority": 2 * sum(signs) > count, "or": any(signs), "and": all(signs)}
            if vote[self.design.vote] != (target >= 0):
                wrong = [unit for unit in units if (nets[unit] >= 0) != (target >= 0)]
                chosen.append(min(wrong, key=lambda unit: abs(to_word(nets[unit]))))
        return chosen

    def sample(self, input_words, target_words, frozen, shrink, last):
        design, q, rule = self.design, self.q, self.design.rule
        for line, word in zip(self.lines, input_words, strict=True):
            line[:] = [from_word(word, q.input), *line[:-1]]
        x = [value for line in self.lines for value in line[design.bulk_delay :]] + [
            whole(1)
        ] * design.bias
        targets = [from_word(word, q.output) for word in target_words]
        nets = [self.net(row, x) for row in (self.latched if design.batched else self.weights)]
        errors = []
        for unit, net in enumerate(nets):
            output = whole(1 if net >= 0 else -1) if rule == "perceptron" else net
            errors.append(self.fit(targets[unit * len(targets) // len(nets)] - output, q.output))

        gains = self.gains(errors, shrink, x, targets)
        direction = [sgn(value) for value in x] if rule in ("sign-data", "sign-sign") else x
        units = [] if frozen else self.learners(nets, targets)
        self.learn({u: [gains[u] * value for value in direction] for u in units}, last)
        if last:
            self.latched = [list(row) for row in self.weights]
        return [to_word(net) for net in nets], [to_word(error) for error in errors]

    def gains(self, errors, shrink, x, targets):
        """μ·error, for each error."""
        design, (share, power) = self.design, math.frexp(self.design.step)
        f = APyFixed.from_float(share, int_bits=1, frac_bits=8)
        if design.rule in ("sign-error", "sign-sign"):
            gains = [f * sgn(error) for error in errors]
        elif design.rounded_gain and share > 0.5:
            gains = [self.round(f * error, self.q.output) for error in errors]
        else:
            gains = [f * error for error in errors]
        power -= shrink + (self.norm_exponent(x, targets) if design.rule == "nlms" else 0)
        return [gain << power for gain in gains]

    def learn(self, updates, last):
        """`updates` has a row for each unit that learns from this sample."""
        self.beat.append(updates)
        if last or len(self.beat) == self.design.samples_per_clock:
            self.pending.append(self.beat)
            self.beat = []
        while len(self.pending) > (0 if last else self.delay):
            beat = self.pending.pop(0)
            for unit, weights in enumerate(self.weights):
                if rows := [sample[unit] for sample in beat if unit in sample]:
                    self.weights[unit] = list(map(self.moved, weights, *rows))

    def moved(self, weight, *updates):
        share = self.design.leak * self.design.samples_per_clock
        leak, q = APyFixed.from_float(share, int_bits=1, frac_bits=52), self.q.weight
        changed = sum((self.round(update, q) for update in updates), weight)
        return self.fit(changed - self.round(leak * weight, q), q)


def paired(parts):
    return [
        re + im * APyCFixed.from_complex(1j, 2, 0)
        for re, im in zip(parts[::2], parts[1::2], strict=True)
    ]


class ComplexWitness(Witness):
    """One complex channel, online. APyTypes does the complex products and the conjugate."""

    def __init__(self, design, weight_words):
        super().__init__(design, weight_words, design.update_delay)
        self.line = paired([whole(0)] * 2 * design.taps)

    def sample(self, input_words, target_words, frozen, shrink, last):
        design, q, rule = self.design, self.q, self.design.rule
        self.line = paired([from_word(word, q.input) for word in input_words]) + self.line[:-1]
        x = self.line + paired([whole(1), whole(0)]) * design.bias
        bits = min(q.coefficient_bits, q.weight.bits)
        top = [
            part.cast(bits=bits, int_bits=part.int_bits, quantization=QuantizationMode.TRN)
            for weight in zip(*self.weights, strict=True)
            for part in weight
        ]
        total = sum((c * value for c, value in zip(paired(top), x, strict=True)), whole(0))
        nets = [self.fit(self.round(part, q.output), q.output) for part in (total.real, total.imag)]
        targets = [from_word(word, q.output) for word in target_words]
        errors = [self.fit(d - net, q.output) for d, net in zip(targets, nets, strict=True)]

        parts = [part for value in x for part in (value.real, value.imag)]
        (gain,) = paired(self.gains(errors, shrink, parts, targets))
        direction = paired([*map(sgn, parts)]) if rule in ("sign-data", "sign-sign") else x
        updates = [gain * value.conj() for value in direction]
        rows = {0: [each.real for each in updates], 1: [each.imag for each in updates]}
        self.learn({} if frozen else rows, last)
        return [to_word(net) for net in nets], [to_word(error) for error in errors]
