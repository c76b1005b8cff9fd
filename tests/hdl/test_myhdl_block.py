"""The core inside a user's own MyHDL design, and the MyHDL source that is delivered."""

import re
import runpy
from dataclasses import replace

import pytest
from myhdl import Signal, block, intbv

from adaline.design import Design
from adaline.errors import InputError
from adaline.formats import Precision
from adaline_hdl.export.convert import verilog
from adaline_hdl.myhdl_block import core, port_signals
from adaline_sim import simulate
from adaline_sim.package import generate

DESIGN = Design(inputs=3, outputs=3, precision=Precision("Q2.9", "Q3.17", "Q3.8"), name="unit")


@pytest.mark.parametrize("arch", ["direct", "folded", "pipelined"])
@pytest.mark.long
def test_a_design_with_two_cores_converts_to_verilog_that_equals_the_model(tmp_path, arch):
    """By MyHDL alone, with none of the export's finishing."""
    design, other = replace(DESIGN, arch=arch), Design(taps=2, rule="nlms", precision=Precision())

    @block
    def unit(
        clk, rst, s_axis_tvalid, s_axis_tready, s_axis_tdata, s_axis_tlast, s_axis_tuser,
        m_axis_tvalid, m_axis_tready, m_axis_tdata, m_axis_tlast,
    ):  # fmt: skip
        ports = {name: signal for name, signal in locals().items() if name in signals}
        return core(design, ports), core(other, port_signals(other, clk=clk, rst=rst))

    signals = port_signals(design)
    with pytest.warns(UserWarning, match="Signal is"):  # the other core's ports lead nowhere
        unit(**signals).convert(path=str(tmp_path), name="unit", testbench=False)
    generate(design, tmp_path / "package")
    verdict = simulate(tmp_path / "package", netlist=[tmp_path / "unit.v"], samples=400)
    assert verdict.require().samples > 300


def test_the_delivered_source_is_what_was_converted(tmp_path):
    generate(replace(DESIGN, name="encoding"), tmp_path)
    source = tmp_path / "encoding_myhdl.py"
    assert re.findall(r"(?m)^(?:from|import) (\w+)", source.read_text()) == ["myhdl"]
    module = runpy.run_path(str(source))
    module["core"](**module["port_signals"]()).convert(path=str(tmp_path), name="again")

    def statements(text):
        return re.findall(r"(?m)^(?:    |assign ).*;$", text)

    assert statements((tmp_path / "again.v").read_text()) == statements(verilog(DESIGN))
    assert len(statements(verilog(DESIGN))) > 100


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ({"clock": Signal(False)}, "no port 'clock'"),
        ({"s_axis_tdata": Signal(intbv(0)[8:])}, "unsigned 96-bit"),
        ({"s_axis_tdata": Signal(intbv(0, -(2**95), 2**95))}, "unsigned 96-bit"),
        ({"rst": 0}, "rst needs"),
    ],
)
def test_a_signal_that_fits_no_port_is_refused(own, message):
    with pytest.raises(InputError, match=message):
        core(DESIGN, port_signals(DESIGN, **own))
