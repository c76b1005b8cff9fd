"""Synthesis, placement and routing of an exported core, with Yosys and nextpnr."""

from adaline_hdl.devices import DEVICES
from adaline_hdl.fpga.synthesis import Synthesis, synthesise

__all__ = ["DEVICES", "Synthesis", "synthesise"]
