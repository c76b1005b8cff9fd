"""The architectures. Each wires the same blocks into a circuit, and says how it behaves in time."""

from adaline.design import Design
from adaline_hdl.blocks.host import Host
from adaline_hdl.blocks.sweep import rows_per_unit
from adaline_hdl.cores import direct, folded, lookahead, pipelined
from adaline_hdl.cores.timing import Timing
from adaline_hdl.netlist import Circuit
from adaline_hdl.ports import ports

_BUILDERS = {
    "direct": direct.build,
    "folded": folded.build,
    "pipelined": pipelined.build,
    "lookahead": lookahead.build,
}


def build(design: Design) -> tuple[Circuit, Timing]:
    circuit = Circuit(ports(design))
    host = Host(circuit, design) if design.registers else None
    return circuit, _BUILDERS[design.arch](circuit, design, host)


def weight_places(design: Design) -> list[tuple[str, int]]:
    """The array and index of each weight, unit by unit, for a bench to look at."""
    if not design.learns_on_chip:
        return []
    if design.arch != "folded":
        return [("weight", k) for k in range(design.nets * design.fan_in)]
    rows, lanes = rows_per_unit(design), design.lanes
    return [
        (f"weight_ram_{i % lanes}", unit * rows + i // lanes)
        for unit in range(design.nets)
        for i in range(design.fan_in)
    ]
