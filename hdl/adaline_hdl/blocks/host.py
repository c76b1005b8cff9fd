"""The wires between the AXI4-Lite registers and a core."""

from adaline.design import Design
from adaline_hdl.netlist import Circuit, Unsigned


class Host:
    """The registers hold `request` until the core pulses `done`."""

    def __init__(self, circuit: Circuit, design: Design) -> None:
        weight = design.fixed.weight
        # From the registers.
        self.freeze = circuit.wire("host_freeze")
        self.shrink = None
        if design.shrink_bits:
            self.shrink = circuit.wire("host_shrink", Unsigned(design.shrink_bits))
        self.request = circuit.wire("host_request")
        self.writes = circuit.wire("host_writes")
        self.restarts = circuit.wire("host_restarts")
        self.index = circuit.wire("host_index", Unsigned.below(design.nets * design.fan_in))
        self.write_data = circuit.wire("host_write_data", weight)
        # From the core.
        self.done = circuit.wire("host_done")
        self.read_data = circuit.wire("host_read_data", weight)
        self.weight_overflowed = circuit.wire("weight_overflowed")
