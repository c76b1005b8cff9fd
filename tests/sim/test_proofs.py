"""Proofs on the exported Verilog, for all inputs and all time. A planted fault breaks each."""

import itertools
import re

import pytest

from adaline.design import Design
from adaline.formats import OVERFLOWS, ROUNDINGS, Precision
from adaline.spec.architectures import ARCHITECTURES
from adaline_hdl.cores import timing
from adaline_hdl.export import convert
from tests.campaigns.formal import never_wrong

# The manual's definitions, by remainders and comparisons where the core looks at single bits.
ARITHMETIC = """
output wrong;
function signed [47:0] round(input signed [47:0] value, input integer places);
    reg signed [47:0] below, twice_rest, unit;
    begin
        below = value >>> places;
        twice_rest = (value - (below <<< places)) <<< 1;
        unit = 48'sd1 <<< places;
        round = below;
        if ("{rounding}" == "half-up" && twice_rest >= unit) round = below + 1;
        if ("{rounding}" == "half-even" && (twice_rest > unit || twice_rest == unit && below[0]))
            round = below + 1;
    end
endfunction
function signed [47:0] fit(input signed [47:0] value, input integer bits);
    reg signed [47:0] half;
    begin
        half = 48'sd1 <<< (bits - 1);
        if ("{overflow}" == "wrap") fit = ((value + half) & (half + half - 1)) - half;
        else fit = value >= half ? half - 1 : value < -half ? -half : value;
    end
endfunction
wire signed [47:0] w = weight[0], c0 = w >>> {dropped}, c1 = weight[1] >>> {dropped}, e = error;
wire signed [47:0] due_sum = (x[0] < 0 ? -c0 : c0) + (x[1] < 0 ? -c1 : c1);
wire signed [47:0] due_net = fit(round(due_sum, {net_places}), {output_bits});
wire signed [47:0] due_error = fit(target - net, {output_bits});
wire bipolar = x[0][0] && x[1][0];
reg signed [47:0] due_weight;
reg updated = 0;
always @(posedge clk) begin
    updated <= valid && learns && !rst && bipolar;
    due_weight <= fit(w + round(x[0] < 0 ? -e : e, {update_places}), {weight_bits});
end
assign wrong = bipolar && net != due_net || error != due_error || updated && w != due_weight;
endmodule
"""

# Inputs of zero leave the weights at zero, so each error is its target. The core treats targets
# alike, so it is enough to mark any one sample and see the mark come out once, in its turn.
# Counts are rows of ones, which a model checker finds far easier than binary.
HANDSHAKE = """
module proof (input clk, reset, valid, last, freeze, ready, mark, output wrong);
    reg started = 0, marked = 0, waited = 0, ended = 0, mark_ends = 0;
    reg [{most}:0] inside = 0, up_to_mark = 0, quiet = 0;
    reg [24:0] held;
    wire rst = reset || !started, marking = mark && !marked;
    wire s_ready, m_valid;
    wire [24:0] beat;
    adaline_core core (
        .clk(clk), .rst(rst), .s_axis_tvalid(valid), .s_axis_tready(s_ready),
        .s_axis_tdata({{7'd0, marking, 8'd0}}), .s_axis_tlast(last), .s_axis_tuser(freeze),
        .m_axis_tvalid(m_valid), .m_axis_tready(ready),
        .m_axis_tdata(beat[23:0]), .m_axis_tlast(beat[24])
    );
    wire taken = valid && s_ready, given = m_valid && ready;
    wire [{most}:0] staying = inside >> given, then_inside = taken ? {{staying, 1'b1}} : staying;
    always @(posedge clk) begin
        started <= 1;
        held <= beat;
        waited <= m_valid && !ready;
        inside <= then_inside;
        if (taken && marking) {{marked, mark_ends, up_to_mark}} <= {{1'b1, last, then_inside}};
        else up_to_mark <= up_to_mark >> given;
        if (taken) ended <= last;
        quiet <= taken || given || !ready || !ended || !inside[0] ? 0 : {{quiet, 1'b1}};
        if (rst) {{marked, waited, ended, inside, up_to_mark, quiet}} <= 0;
    end
    wire changes = waited && (!m_valid || beat != held);
    wire invents = m_valid && !inside[0];
    wire marks_turn = up_to_mark[1:0] == 1;
    wire misplaces = m_valid && (beat[8] != marks_turn || marks_turn && beat[24] != mark_ends);
    wire withholds = quiet[{latency}];
    assign wrong = !rst && ({failures});
endmodule
"""


def planted(verilog, pattern, replacement):
    faulty, count = re.subn(pattern, replacement, verilog, count=1)
    assert count, f"the core no longer holds {pattern}"
    return faulty


def arithmetic_proof(rounding, overflow):
    """A ±1 input leaves the multipliers out, so the formats can be wide. Any state is allowed."""
    q = Precision("bipolar", "Q5.25", "Q3.13", 26, rounding, overflow)
    core = convert.verilog(Design(inputs=2, bias=False, step=2**-17, precision=q))
    properties = ARITHMETIC.format(
        rounding=rounding,
        overflow=overflow,
        dropped=30 - 26,
        net_places=21 - 13,
        update_places=13 + 17 - 25,
        output_bits=16,
        weight_bits=30,
    )
    core = planted(core, r"module adaline_core \(", r"\g<0>wrong, ")
    return core.replace("endmodule", properties)


def handshake_proof(arch):
    q = Precision("Q1.1", "Q1.2", "Q2.0")
    design = Design(taps=1 + (arch == "folded"), bias=False, step=0.25, precision=q, arch=arch)
    # The look-ahead pipeline is too deep for the order of its beats to be proved in seconds. It
    # has the pipelined core's flow control.
    failures = "changes" if arch == "lookahead" else "changes || invents || misplaces || withholds"
    latency = timing(design).latency
    properties = HANDSHAKE.format(latency=latency, most=latency + 2, failures=failures)
    return convert.verilog(design) + properties


@pytest.mark.parametrize(("rounding", "overflow"), list(itertools.product(ROUNDINGS, OVERFLOWS)))
@pytest.mark.long
def test_rounding_and_overflow_equal_their_definitions(rounding, overflow):
    proof = arithmetic_proof(rounding, overflow)
    assert never_wrong(proof, "adaline_core") is True
    one_sum_in_a_billion = (r"(rounded_sum = [^;]*);", r"\1 + (sum == 384);")
    assert never_wrong(planted(proof, *one_sum_in_a_billion), "adaline_core") is False


@pytest.mark.parametrize(
    "fault",
    [
        (r"(weight\[i\] <= unfitted);", r"\1 + (weight[i] == 12345);"),
        (r"net = \(-32768\)", "net = (-32767)"),
        (r"<= 536870911", "<= 536870910"),
    ],
)
@pytest.mark.long
def test_a_one_bit_fault_breaks_the_arithmetic_proof(fault):
    proof = planted(arithmetic_proof("half-even", "saturate"), *fault)
    assert never_wrong(proof, "adaline_core") is False


@pytest.mark.parametrize("arch", ARCHITECTURES)
@pytest.mark.long
def test_no_beat_is_dropped_repeated_or_changed(arch):
    proof = handshake_proof(arch)
    assert never_wrong(proof, "proof", from_zero=True) is True
    ignores_stalls = planted(proof, r"m_axis_tvalid && m_axis_tready", "m_axis_tvalid")
    assert never_wrong(ignores_stalls, "proof", from_zero=True) is False


@pytest.mark.parametrize(
    "fault",
    [
        (r"room <= \(staying < 3\)", "room <= (staying < 4)"),  # drops a beat when full
        (r"queue\[i\] <= queue\[\(i \+ 1\)\]", "queue[i] <= queue[i]"),  # repeats one
        (r"m_axis_tvalid <= \(staying != 0\)", "m_axis_tvalid <= (staying > 1)"),  # keeps one
    ],
)
def test_a_fault_in_the_queue_breaks_the_handshake_proof(fault):
    assert never_wrong(planted(handshake_proof("direct"), *fault), "proof", from_zero=True) is False
