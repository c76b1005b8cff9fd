"""One pass over the weights of a folded core, `lanes` of them a clock, unit after unit."""

from functools import reduce
from operator import add
from typing import Any

from adaline.design import Design
from adaline.formats import Q
from adaline_hdl.blocks.weighted_sum import adder_tree
from adaline_hdl.netlist import FLAG, Pipeline, Unsigned, Words, inline, variable


def rows_per_unit(design: Design) -> int:
    """Weight i of a unit is in lane i mod lanes of the unit's row i div lanes."""
    return -(-design.fan_in // design.lanes)


class Scan:
    """Counters at stage 0 that run through every row once after `start`.

    Each of the two-path rule's sets of weights is scanned as a unit. A complex output is one unit,
    whose lanes hold the real parts and then, as many again, the imaginary parts.
    """

    def __init__(self, pipe: Pipeline, design: Design, start: Any) -> None:
        circuit = pipe.circuit
        self.pipe, self.design = pipe, design
        self.start = start
        units, rows = (
            design.layers[0][0] // design.parts * design.weight_sets,
            rows_per_unit(design),
        )
        self.width = design.parts * design.lanes  # words in a row
        self.units, self.rows = units, rows
        self.length = units * rows
        self.position_format = Q((self.length * self.width).bit_length() + 1, 0)
        self.active = active = circuit.words("scanning", FLAG)
        self.row = row = circuit.words("row", Unsigned.below(rows))
        self.unit = circuit.words("scan_unit", Unsigned.below(units)) if units > 1 else None
        self.address = circuit.words("address", Unsigned.below(self.length)) if units > 1 else row
        unit, address = self.unit, self.address

        @Pipeline(circuit).stage("scan_ending", FLAG, 1, active, address)
        def ending(_: Any, active: Words, address: Words) -> Any:
            """[flow] High at the scan's last row."""
            return active[0] and address[0] == self.length - 1

        self.ending = ending

        @circuit.clocked("scan")
        def count() -> None:
            """[flow] The scan: it runs once through every row of weights, unit after unit."""
            if circuit.ports.rst or ending[0]:
                active[0].next = False
                row[0].next = 0
                if unit:
                    unit[0].next = 0
                    address[0].next = 0
            elif active[0]:
                if unit:
                    address[0].next = address[0] + 1
                if unit and row[0] == rows - 1:
                    row[0].next = 0
                    unit[0].next = unit[0] + 1
                else:
                    row[0].next = row[0] + 1
            else:
                active[0].next = start

    def past(self) -> Any:
        """The enable for stages that only need whole sums. They get as many clocks as if the scan
        had one row.
        """

        @self.pipe.stage("scan_past", FLAG, 1, self.active, self.ending)
        def past(_: Any, active: Words, ending: Words) -> Any:
            """[flow] Low while the sums are growing, so that the stages after them rest."""
            return ending[0] or not active[0]

        return past[0]

    @inline
    def position(self, row: Any, lane: Any) -> Any:
        """Which of a unit's weights is in this row and lane."""
        return self.times(row, self.design.lanes, lane)

    @inline
    def times(self, count: Any, factor: int, plus: Any) -> Any:
        """count·factor + plus, by shifts and sums, as a product would take a DSP block."""
        signed_row = variable(self.position_format)
        signed_row[:] = count
        places = [place for place in range(factor.bit_length()) if factor >> place & 1]
        return reduce(add, [signed_row << place for place in places]) + plus

    def read(self, name: str, memories: list[Words], address: Words) -> Words:
        """Each lane's word, a stage later. These are the RAMs' own registers, with no reset."""
        lanes = self.pipe.circuit.words(name, memories[0].format, len(memories))

        @self.pipe.circuit.clocked(name)
        def read() -> None:
            """[state] Each lane's RAM is read into its own output register."""
            for lane in tuple(range(lanes.count)):
                lanes[lane].next = memories[lane][address[0]]

        return lanes.at_stage(1 + (address.stage or 0))

    def write(
        self, name: str, memories: list[Words], address: Words, lanes: Words, when: Words
    ) -> None:
        _, (address, lanes, when) = self.pipe.align(address, lanes, when)

        @self.pipe.circuit.clocked(name)
        def write() -> None:
            """[state] Each lane's word goes back into its RAM."""
            if when[0]:
                for lane in tuple(range(lanes.count)):
                    memories[lane][address[0]].next = lanes[lane]

    def memories(self, name: str, format: Any, depth: int) -> list[Words]:
        lanes = range(self.width)
        return [self.pipe.circuit.memory(f"{name}_{lane}", format, depth) for lane in lanes]

    def total(self, name: str, terms: Words, per_unit: bool, about: str) -> tuple[Words, Words]:
        """The sum over each unit's rows, part by part, or else one over the first unit's.

        A pulse says when all is in.
        """
        pipe, circuit, parts = self.pipe, self.pipe.circuit, self.design.parts if per_unit else 1
        row_sum = adder_tree(pipe, f"row_{name}", terms, parts, about)
        stage, (row_sum, active, unit) = pipe.align(row_sum, self.active, self.unit)
        count = self.units * parts if per_unit else 1
        sum_format = terms.format.sum_of(self.rows * terms.count // parts)
        sums = circuit.words(name, sum_format, count)

        def accumulate() -> None:
            if circuit.ports.rst or self.start:
                for i in range(count):
                    sums[i].next = 0
            elif self.design.guarded or parts > 1:
                for i in range(self.units):  # an adder for each of so few is smaller than a choice
                    if active[0] and (not unit or unit[0] == i):
                        for part in range(parts):
                            sums[i * parts + part].next = sums[i * parts + part] + row_sum[part]
            elif active[0] and (per_unit or not unit or unit[0] == 0):
                total = variable(sum_format)
                total[:] = sums[unit[0] if unit else 0] + row_sum[0]
                for i in range(count):
                    if count == 1 or unit[0] == i:
                        sums[i].next = total

        accumulate.__doc__ = f"{about} It grows by a row in each clock of the scan."
        circuit.clocked(name)(accumulate)
        return sums.at_stage(stage + 1), pipe.delay(self.ending, stage + 1)
