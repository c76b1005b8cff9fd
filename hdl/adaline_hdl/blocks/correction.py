"""Look-ahead's correction: the loop that turns the stale weights' error into that of true LMS.

    e[n] = a[n] − Σ g_k[n]·e[n−k]             one-clock form: a multiply and an add in the loop

Putting e[n−1]'s own formula in its place gives the loop two clocks, one for each:

    e[n] = a[n] − g_1[n]·a[n−1] − Σ h_k[n]·e[n−k]       h_k[n] = g_k[n] − g_1[n]·g_{k−1}[n−1]
"""

from typing import Any

from adaline.design import Design
from adaline.formats import Precision, Q
from adaline.spec.lookahead import corrected_format, form_of
from adaline_hdl.blocks.arithmetic import (
    fits,
    fitted,
    rounded,
    rounded_format,
    rounding_offset,
    without_low_bits,
)
from adaline_hdl.netlist import Pipeline, Wire, Words, inline, note, variable


def older_factors(pipe: Pipeline, design: Design, g: Words) -> Words:
    """The factors of the terms that have clocks to spare: h_k from k = 2, or else g_k from 3."""
    return _two_clock_factors(pipe, g) if form_of(design).two_clock else g.part(2, g.count - 2)


def error_stage(factors: Words) -> int:
    """The furthest term is multiplied first, so the error waits until its factor is ready."""
    assert factors.stage is not None
    return factors.stage + factors.count + 1


def corrected(
    pipe: Pipeline, design: Design, stale: Words, g: Words, factors: Words
) -> tuple[Words, Words]:
    """The error before and after `fit`."""
    loop = _two_clock_loop if form_of(design).two_clock else _one_clock_loop
    return loop(pipe, design, stale, g, factors)


def _two_clock_factors(pipe: Pipeline, g: Words) -> Words:
    """h_k for k = 2..D+1."""
    lags = g.count
    before = pipe.copy("coupling_before", g, "[r] The couplings, a stage later.")

    @pipe.stage("coupling_product", g.format * g.format, lags, g)
    def products(k: Any, g: Words) -> Any:
        """[r] For the two-clock form's factors: the products g_1[n]*g_k[n-1]."""
        return g[0] * before[k]

    # A stage later, the same register holds this sample's own couplings.
    @pipe.stage("factor", g.format, lags, products, before)
    def factors(k: Any, products: Words, g: Words) -> Any:
        """[r] The two-clock form's factors, g_k[n] - g_1[n]*g_(k-1)[n-1], from k = 2."""
        rounded_down = variable(rounded_format(products.format, g.format.fraction))
        rounded_down[:] = rounded(products[k], g.format.fraction, "truncate")
        if k + 1 < lags:
            return g[k + 1] - rounded_down
        else:
            return 0 - rounded_down

    return factors


def _two_clock_loop(
    pipe: Pipeline, design: Design, stale: Words, g: Words, factors: Words
) -> tuple[Words, Words]:
    circuit, q, stage = pipe.circuit, design.fixed, error_stage(factors)
    total_format = corrected_format(design, g.count + 1)
    rounded_total = Q(total_format.integer, q.output.fraction)
    error = circuit.words("loop_error", q.output).at_stage(stage)
    unclipped = circuit.words("unclipped_error", rounded_total).at_stage(stage)
    chain = _Chain(pipe, q, factors, total_format)
    head = _head(pipe, design, stale, g.part(0), total_format)

    @Pipeline(circuit).stage("corrected_error", rounded_total, 1)
    def result(_: Any) -> Any:
        """[r] The last term comes off, and the sum is rounded."""
        total = variable(total_format)
        total[:] = chain.sums[0] - chain.terms[0]
        return without_low_bits(total, g.format.fraction, q.rounding)

    @inline
    def close_loop() -> None:
        """[e] What the weights learn from. This register closes the loop."""
        error[0].next = fitted(result[0], q.output, q.overflow)

    @inline
    def keep_unclipped() -> None:
        """[r] Kept as it is, for the net."""
        unclipped[0].next = result[0]

    chain.drive(head, error)
    pipe.drive(error, close_loop)
    pipe.drive(unclipped, keep_unclipped)
    return unclipped, error


def _one_clock_loop(
    pipe: Pipeline, design: Design, stale: Words, g: Words, factors: Words
) -> tuple[Words, Words]:
    """The loop is a multiplier, an adder and a choice. Saturation is found beside them."""
    q, logic, stage = design.fixed, Pipeline(pipe.circuit), error_stage(factors)
    total_format = corrected_format(design, g.count)
    rounded_total = Q(total_format.integer, q.output.fraction)
    unclipped = pipe.circuit.words("unclipped_error", rounded_total).at_stage(stage)

    @logic.stage("fitted_error", q.output, 1, unclipped)
    def error(_: Any, unclipped: Words) -> Any:
        """[e] What the weights learn from."""
        return fitted(unclipped[0], q.output, q.overflow)

    chain = _Chain(pipe, q, factors, total_format)
    head = _head(pipe, design, stale, g.part(0), total_format)
    chain.drive(head, pipe.copy("late_error", error, "[e] A copy, for the terms from k = 3."))
    first, second = (_both_terms(pipe, q, g, lag, unclipped) for lag in (1, 2))
    is_unsaturated = q.overflow == "wrap" or fits(unclipped[0], q.output)

    @pipe.stage("second_term", second.format, 1, second)
    def second_term(_: Any, both: Words) -> Any:
        """[r] The second term, g_2[n]*e[n-2]."""
        if is_unsaturated:
            return both[0]
        else:
            return both[1]

    @inline
    def close_loop() -> None:
        """[r] The last terms come off, and the sum is rounded. This register closes the loop."""
        note("Doubled and then halved, so that Yosys keeps it out of the multiplier's path.")
        doubled = variable(total_format + total_format, "twice_the_rest")
        doubled[:] = (chain.sums[0] << 1) - (chain.terms[0] << 1) - (second_term[0] << 1)
        rest = variable(total_format)
        rest[:] = doubled >> 1
        if is_unsaturated:
            unclipped[0].next = _rounded_difference(rest, first[0], q)
        else:
            unclipped[0].next = _rounded_difference(rest, first[1], q)

    pipe.drive(unclipped, close_loop)
    return unclipped, error


def _both_terms(pipe: Pipeline, q: Precision, g: Words, lag: int, unclipped: Words) -> Words:
    """g_k[n]·e[n−k], before it is known whether that error saturates: if not (0), and if so (1)."""
    assert unclipped.stage is not None
    stage, term_format = unclipped.stage - lag, g.format * q.output
    early, due = (pipe.delay(g.part(lag - 1), each) for each in (stage - 1, stage))

    @pipe.stage(f"limit_term_{lag}", term_format, 2, early)
    def limits(which: Any, g: Words) -> Any:
        """[r] A coupling times the least error (0), and times the greatest (1)."""
        times_full_scale = variable(term_format)
        times_full_scale[:] = rounded(g[0], g.format.fraction + q.output.bits - 1, "truncate")
        if which == 0:
            return 0 - times_full_scale
        else:
            return times_full_scale - g[0]

    @Pipeline(pipe.circuit).stage(f"term_{lag}", term_format, 2, due, limits)
    def both(which: Any, g: Words, limits: Words) -> Any:
        """[r] A coupling times the newest error: as it is if it fits (0), and saturated (1)."""
        wrapped = variable(q.output)
        if which == 0:
            wrapped[:] = fitted(unclipped[0], q.output, "wrap")
            return g[0] * wrapped
        elif unclipped[0] < 0:
            return limits[0]
        else:
            return limits[1]

    return both


@inline
def _rounded_difference(plus_half: Wire, term: Wire, q: Precision) -> Any:
    """plus_half − term, rounded to the output's last place. The first holds rounding's offset."""
    dropped = plus_half.format.fraction - q.output.fraction
    total = variable(plus_half.format)
    total[:] = plus_half - term
    if q.rounding == "half-even":
        note(
            "A second adder takes off a trifle more, which is quicker than looking for a tie. "
            "Only at a tie do the two differ, and of its two neighbours the even one ends in 0."
        )
        more = variable(term.format + term.format, "twice_term_and_one")
        more[:] = rounded(term, term.format.fraction + 1, "truncate")
        more[0] = True
        short = variable(plus_half.format + more.format + more.format, "twice_total_less_one")
        short[:] = (plus_half << 1) - more
        total[dropped] = total[dropped] and short[dropped + 1]
    return total >> dropped


class _Chain:
    """The terms of the older errors. The loop takes the first of its sums, and of its terms.

    Each error meets all its factors at once, and the products join a chain of partial sums that
    moves toward the samples that they belong to.
    """

    def __init__(self, pipe: Pipeline, q: Precision, factors: Words, total_format: Q) -> None:
        self.pipe, self.head_stage = pipe, error_stage(factors) - 2
        self.offset = rounding_offset(total_format, q.output.fraction, q.rounding)
        self.due = [pipe.delay(factors.part(k), self.head_stage - k) for k in range(factors.count)]
        self.terms = pipe.circuit.words("correction_term", factors.format * q.output, factors.count)
        self.sums = pipe.circuit.words("correction", total_format, factors.count - 1)

    def drive(self, head: Words, error: Words) -> None:
        """`error` holds the one that goes with the first factor of the sample at the head."""
        assert head.stage == self.head_stage
        due, terms, sums = self.due, self.terms, self.sums

        @inline
        def multiply() -> None:
            """[r] The newest error meets the factors of all the later samples at once."""
            for k in tuple(range(terms.count)):
                terms[k].next = due[k][0] * error[0]

        @inline
        def add_up() -> None:
            """[r] A chain of partial sums, which moves toward the samples that they belong to."""
            sums[0].next = head[0] + sums[1] - terms[1]
            for k in range(1, sums.count - 1):
                sums[k].next = sums[k + 1] - terms[k + 1]
            note("Rounding's half starts the chain, so that the loop itself has a single adder.")
            offset = variable(sums.format)
            offset[:] = self.offset
            sums[sums.count - 1].next = offset - terms[sums.count]

        self.pipe.drive(terms, multiply)
        self.pipe.drive(sums, add_up)


def _head(pipe: Pipeline, design: Design, stale: Words, first: Words, total_format: Q) -> Words:
    """a[n], less g_1[n]·a[n−1] in the two-clock form."""
    term = None
    if form_of(design).two_clock:
        assert stale.stage is not None
        # One stage early, the stale error's register still holds the sample before.
        before = stale.at_stage(stale.stage - 1)

        @pipe.stage("first_term", first.format * stale.format, 1, first, before)
        def term(_: Any, first: Words, before: Words) -> Any:
            """[r] The two-clock form's first term, g_1[n]*a[n-1]."""
            return first[0] * before[0]

    @pipe.stage("head", total_format, 1, stale, term)
    def head(_: Any, stale: Words, term: Words | None) -> Any:
        """[r] a[n], less its first term in the two-clock form, at the width of the chain."""
        widened = variable(total_format, "stale_error_widened")
        widened[:] = rounded(stale[0], total_format.fraction, "truncate")
        return widened - term[0] if term else widened

    return head
