"""The pipelined filter with its delay cancelled: true LMS at a sample a clock.

It finds the error of the stale weights, a[n] = d[n] − w[n−D]·u[n], and `correction` takes off what
the missing updates would have added to the net.
"""

from typing import Any

from adaline.design import Design
from adaline.formats import Q, split_step
from adaline.spec.lookahead import COUPLING_BITS, corrected_format, form_of
from adaline_hdl.blocks.arithmetic import fitted
from adaline_hdl.blocks.correction import corrected, error_stage, older_factors
from adaline_hdl.blocks.coupling import couplings
from adaline_hdl.blocks.host import Host
from adaline_hdl.blocks.result import result_of
from adaline_hdl.blocks.weighted_sum import round_all
from adaline_hdl.cores import pipelined
from adaline_hdl.cores.bill import Bill, slowed
from adaline_hdl.cores.protocol import Timing
from adaline_hdl.netlist import Circuit, Words, variable

# From the input vector to the error, besides the adder tree: multiply, round, subtract from the
# target, take off the first term, add the other terms, and close the loop.
_STAGES_TO_ERROR = 6


def build(circuit: Circuit, design: Design, host: Host | None) -> Timing:
    core = pipelined.PipelinedCore(circuit, design, host)
    pipe, sample, q = core.pipe, core.sample, design.fixed
    delay, form = design.update_delay, form_of(design)
    assert core.learning
    g = couplings(pipe, design, sample, core.learning, delay)
    factors = older_factors(pipe, design, g)

    depth = design.architecture.tree_depth(design.fan_in)
    _, sums = core.weighted_sums(error_stage(factors) - depth - _STAGES_TO_ERROR)
    stale_net = round_all(pipe, "stale_net", sums, q.output.fraction, q.rounding, "a")

    @pipe.stage("stale_error", form.stale_error, 1, stale_net, sample.targets)
    def stale(_: Any, net: Words, target: Words) -> Any:
        """[a] The error of the stale weights."""
        difference = variable(net.format + target.format)
        difference[:] = target[0] - net[0]
        return fitted(difference, form.stale_error, q.overflow)

    unclipped, error = corrected(pipe, design, stale, g, factors)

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
    form = form_of(design)
    # A wider coupling puts a second DSP block, and the adder that joins the two, in the loop.
    mhz = 115 if form.two_clock else 100 if form.coupling.bits <= COUPLING_BITS else 70
    return slowed(design, mhz, design.fan_in)
