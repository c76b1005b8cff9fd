"""The pipelined filter with its delay cancelled: true LMS at a sample a clock.

    a[n] = d[n] − w[n−D]·u[n]                 the error of the stale weights
    e[n] = a[n] − Σ g_k[n]·e[n−k]             one-clock form: a multiply and an add in the loop

Putting e[n−1]'s own formula in its place gives the loop two clocks, one for each:

    e[n] = a[n] − g_1[n]·a[n−1] − Σ h_k[n]·e[n−k]       h_k[n] = g_k[n] − g_1[n]·g_{k−1}[n−1]
"""

from typing import Any

from adaline.design import Design
from adaline.formats import Q, split_step
from adaline.spec.lookahead import corrected_format, form_of
from adaline_hdl.blocks.arithmetic import (
    fitted,
    rounded,
    rounded_format,
    rounding_offset,
    without_low_bits,
)
from adaline_hdl.blocks.coupling import couplings
from adaline_hdl.blocks.host import Host
from adaline_hdl.blocks.result import result_of
from adaline_hdl.blocks.weighted_sum import round_all
from adaline_hdl.cores import pipelined
from adaline_hdl.cores.bill import Bill, slowed
from adaline_hdl.cores.protocol import Timing
from adaline_hdl.netlist import Circuit, Pipeline, Words, inline, note, variable

# From the input vector to the error, besides the adder tree: multiply, round, subtract from the
# target, take off the first term, add the other terms, and close the loop.
_STAGES_TO_ERROR = 6


def build(circuit: Circuit, design: Design, host: Host | None) -> Timing:
    core = pipelined.PipelinedCore(circuit, design, host)
    pipe, sample, q = core.pipe, core.sample, design.fixed
    delay, form = design.update_delay, form_of(design)
    assert core.learning
    g = couplings(pipe, design, sample, core.learning, delay)
    factors = _two_clock_factors(pipe, g) if form.two_clock else g.part(1, delay - 1)

    # The furthest term is multiplied first, so the weighted sum waits until its factor is ready.
    assert factors.stage is not None
    error_stage = factors.stage + factors.count + 1
    depth = design.architecture.tree_depth(design.fan_in)
    _, sums = core.weighted_sums(error_stage - depth - _STAGES_TO_ERROR)
    stale_net = round_all(pipe, "stale_net", sums, q.output.fraction, q.rounding, "a")

    @pipe.stage("stale_error", form.stale_error, 1, stale_net, sample.targets)
    def stale(_: Any, net: Words, target: Words) -> Any:
        """[a] The error of the stale weights."""
        difference = variable(net.format + target.format)
        difference[:] = target[0] - net[0]
        return fitted(difference, form.stale_error, q.overflow)

    unclipped, error = _corrected(pipe, design, stale, g.part(0), factors, error_stage)

    @pipe.stage("sum_net", unclipped.format + q.output, 1, unclipped, sample.targets)
    def net(_: Any, error: Words, target: Words) -> Any:
        """[net] The target less the corrected error."""
        return target[0] - error[0]

    result = result_of(pipe, design, net, sample.targets, sample.last)
    return core.finish([pipelined.Outcome(result, error)])


def cost(bill: Bill, design: Design) -> None:
    pipelined.cost(bill, design)
    q, form, lags = design.fixed, form_of(design), design.update_delay
    square, g = 2 * q.input.bits, form.coupling.bits
    total = corrected_format(design, lags).bits
    bill.multiply(lags * design.inputs, q.input, q.input)
    bill.multiply(lags, form.coupling, q.output)
    bill.store(lags, design.taps, square)
    if form.two_clock:
        bill.multiply(lags, form.coupling, form.coupling)
        bill.multiply(1, form.coupling, form.stale_error)
    if split_step(design.step)[0] > 1:
        bill.multiply(lags, Q(square + design.fan_in.bit_length(), 0), Q(9, 0))
    bill.luts += lags * ((design.inputs + 3) * square + total + g * (2 + design.shrink_bits))
    bill.flip_flops += lags * (4 * square + 2 * total + g * (4 + lags / 2))


def clock_mhz(design: Design) -> float:
    return slowed(design, 115 if form_of(design).two_clock else 65, design.fan_in)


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


def _corrected(
    pipe: Pipeline, design: Design, stale: Words, first: Words, factors: Words, error_stage: int
) -> tuple[Words, Words]:
    """The error before and after `fit`. `factors` go with e[n−2], e[n−3] and so on.

    Each error meets all its factors at once, and the products join a chain of partial sums that
    moves toward the samples that they belong to.
    """
    circuit, q, form = pipe.circuit, design.fixed, form_of(design)
    total_format = corrected_format(design, factors.count + 1)
    rounded_total = Q(total_format.integer, q.output.fraction)
    error = circuit.words("loop_error", q.output).at_stage(error_stage)
    unclipped = circuit.words("unclipped_error", rounded_total).at_stage(error_stage)
    # e[n−k] is in its register while sample n is k stages short of it.
    due = [pipe.delay(factors.part(k), error_stage - 2 - k) for k in range(factors.count)]
    terms = circuit.words("correction_term", factors.format * q.output, factors.count)
    chain = circuit.words("correction", total_format, factors.count - 1)
    head = _head(pipe, design, stale, first, total_format)
    assert head.stage == error_stage - 2
    tight = None if form.two_clock else pipe.delay(first, error_stage - 1)

    @inline
    def multiply() -> None:
        """[r] The newest error meets the factors of all the later samples at once."""
        for k in tuple(range(terms.count)):
            terms[k].next = due[k][0] * error[0]

    @inline
    def add_up() -> None:
        """[r] A chain of partial sums, which moves toward the samples that they belong to."""
        chain[0].next = head[0] + chain[1] - terms[1]
        for k in range(1, chain.count - 1):
            chain[k].next = chain[k + 1] - terms[k + 1]
        note("Rounding's half starts the chain, so that the loop itself has a single adder.")
        offset = variable(total_format)
        offset[:] = rounding_offset(total_format, q.output.fraction, q.rounding)
        chain[chain.count - 1].next = offset - terms[chain.count]

    @Pipeline(circuit).stage("corrected_error", rounded_total, 1)
    def corrected(_: Any) -> Any:
        """[r] The last term comes off, and the sum is rounded."""
        total = variable(total_format)
        if tight:
            term = variable(terms.format, "newest_term")
            term[:] = tight[0] * error[0]
            total[:] = chain[0] - terms[0] - term
        else:
            total[:] = chain[0] - terms[0]
        return without_low_bits(total, form.coupling.fraction, q.rounding)

    @inline
    def close_loop() -> None:
        """[e] What the weights learn from. This register closes the loop."""
        error[0].next = fitted(corrected[0], q.output, q.overflow)

    @inline
    def keep_unclipped() -> None:
        """[r] Kept as it is, for the net."""
        unclipped[0].next = corrected[0]

    for words, assign in (
        (terms, multiply),
        (chain, add_up),
        (error, close_loop),
        (unclipped, keep_unclipped),
    ):
        pipe.drive(words, assign)
    return unclipped, error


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
