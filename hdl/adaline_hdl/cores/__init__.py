"""The architectures. Each wires the same blocks into a circuit, and says how it behaves in time."""

from typing import assert_never

from adaline.design import Design
from adaline_hdl.blocks.host import Host
from adaline_hdl.cores import direct, folded, lookahead, pipelined
from adaline_hdl.cores.protocol import Core, Timing
from adaline_hdl.netlist import Circuit
from adaline_hdl.ports import ports


def core_of(design: Design) -> Core:
    match name := design.architecture.name:
        case "direct":
            return direct
        case "folded":
            return folded
        case "pipelined":
            return pipelined
        case "lookahead":
            return lookahead
    assert_never(name)


def build(design: Design) -> tuple[Circuit, Timing]:
    circuit = Circuit(ports(design))
    host = Host(circuit, design) if design.registers else None
    return circuit, core_of(design).build(circuit, design, host)


def timing(design: Design) -> Timing:
    return build(design)[1]


def weight_arrays(design: Design) -> list[str]:
    """Where a bench finds the weights. They are dealt to these in turn, afresh for each unit.

    A folded complex core has a second half of them, for the units of imaginary parts.
    """
    return [words.name for words in build(design)[0].weights]
