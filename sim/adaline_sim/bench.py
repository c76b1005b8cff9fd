"""The testbench that plays vectors into a core. `simulate` runs the very one that is delivered."""

from collections import defaultdict
from dataclasses import dataclass

from adaline.design import Design
from adaline_hdl.cores import weight_places
from adaline_hdl.ports import input_fields, output_fields, ports
from adaline_hdl.register_map import WEIGHTS_ADDRESS, RegisterMap
from adaline_hdl.timing import timing
from adaline_sim import protocol
from adaline_sim.rendering import render

# The inputs that are not 0 when a bench starts.
RESTING = {"rst": 1, "m_axis_tready": 1}
# Verilator must unroll every loop that writes an array, and by default stops at 64 turns.
UNROLL_OPTIONS = ("--unroll-count", "10000000", "--unroll-stmts", "1000000000")


def longest_pause(design: Design) -> int:
    """Clocks in which a core can run empty, or fill up."""
    times = timing(design)
    return min(2 * (times.latency + times.clocks_per_sample) + 4, protocol.MOST_CLOCKS)


def settling(design: Design) -> int:
    """Clocks from a TLAST's result until the weights are steady."""
    return 2 * timing(design).latency + 4


def weight_count(design: Design) -> int:
    return sum(units * fan_in for units, fan_in in design.layers)


def patience(design: Design) -> int:
    """Clocks without progress that count as a hang. Loading RAM at reset may take one a weight."""
    return 4 * (weight_count(design) + longest_pause(design) + settling(design)) + 1000


def testbench(design: Design, suffix: str) -> str:
    """The bench's text in Verilog (`.v`) or VHDL (`.vhd`)."""
    times = timing(design)
    return render(
        f"testbench{suffix}",
        design=design,
        name=design.name,
        ports=ports(design),
        resting=RESTING,
        in_bits=input_fields(design)[-1].end,
        out_bits=output_fields(design)[-1].end,
        output_fields=output_fields(design),
        address_bits=RegisterMap(design).address_bits,
        weights_address=WEIGHTS_ADDRESS,
        weight_runs=_weight_runs(design),
        settling=settling(design),
        patience=patience(design),
        queue_bits=(times.latency // times.clocks_per_sample + 16).bit_length(),
        shown=protocol.SHOWN_MISMATCHES,
        vector_format=protocol.DESCRIPTION.splitlines(),
        Flag=protocol.Flag,
        Action=protocol.Action,
    )


@dataclass
class _Run:
    """Evenly spaced weights in evenly spaced words of one array, which one line can look up."""

    array: str
    number: int
    index: int
    spacing: int = 1
    stride: int = 1
    count: int = 1

    @property
    def last_number(self) -> int:
        return self.number + (self.count - 1) * self.spacing

    def extend(self, number: int, index: int) -> bool:
        if self.count == 1:
            self.spacing, self.stride = number - self.number, index - self.index
        fits = (number, index) == (
            self.number + self.count * self.spacing,
            self.index + self.count * self.stride,
        )
        self.count += fits
        return fits


def _weight_runs(design: Design) -> list[_Run]:
    runs: dict[str, list[_Run]] = defaultdict(list)
    for number, (array, index) in enumerate(weight_places(design)):
        if not (runs[array] and runs[array][-1].extend(number, index)):
            runs[array].append(_Run(array, number, index))
    return [run for group in runs.values() for run in group]
