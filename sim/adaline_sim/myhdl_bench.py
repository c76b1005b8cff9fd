"""The testbench for MyHDL's own simulator: `python -m adaline_sim.myhdl_bench DESIGN [WAVES]`.

It plays the same vectors as the Verilog bench and prints the same lines, but what it runs is the
core's Python source, not an exported file.
"""

import sys
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import myhdl

from adaline import design_file
from adaline.design import Design
from adaline.stream import LAST
from adaline_hdl.convert import elaborate
from adaline_hdl.cores import weight_places
from adaline_hdl.ports import input_fields, output_fields
from adaline_sim.bench import RESTING, patience, settling
from adaline_sim.protocol import (
    PROBE,
    RESPONSE_SHIFT,
    SAMPLE_HEAD,
    SHOWN_MISMATCHES,
    STROBES_SHIFT,
    Action,
    Flag,
)

Steps = Iterator[Any]


class Bench:
    def __init__(self, design: Design) -> None:
        self.design = design
        self.core, self.ports, self.circuit = elaborate(design)
        self.places = weight_places(design)
        self.patience = patience(design)
        self.due: deque[tuple[int, int]] = deque()
        self.held: tuple[int, int] | None = None
        self.sent = self.received = self.dropped = self.mismatches = self.weights = 0
        self.stalling = self.awaiting = self.quiet = 0

    def play(self) -> Steps:
        design = self.design
        sizes = (
            *SAMPLE_HEAD,
            input_fields(design)[-1].end // 8,
            output_fields(design)[-1].end // 8,
        )
        self.drive(**RESTING)
        yield from self.reset()
        while True:
            flags, idle, stall, control, sample, result = self.read(sizes)
            if flags & Flag.REPORT:
                print(f"reached sample {self.sent}")
            if stall:
                self.stalling, self.awaiting = stall, flags & Flag.AWAIT
                self.drive(m_axis_tready=0)
            for _ in range(idle):
                yield from self.clock()
            if flags & Flag.RESET:
                yield from self.reset()
            last = bool(control & LAST)
            self.drive(s_axis_tdata=sample, s_axis_tuser=control & ~LAST, s_axis_tlast=last)
            yield from self.transfer("s_axis_t", due=(result, last))
            if flags & Flag.PROBES:
                yield from self.probe()

    def reset(self) -> Steps:
        self.dropped += len(self.due)
        self.received += len(self.due)
        self.due.clear()
        self.drive(rst=1)
        yield from self.clock(watch=False)
        self.drive(rst=0)
        self.held = None

    def transfer(self, *channels: str, due: tuple[int, int] | None = None) -> Steps:
        """Hold each channel's valid until it is taken."""
        self.drive(**{f"{channel}valid": 1 for channel in channels})
        while channels:
            yield myhdl.delay(1)
            taken = [channel for channel in channels if self.ports[f"{channel}ready"]]
            if taken and due:
                self.due.append(due)
                self.sent += 1
                self.quiet = 0
            yield from self.clock()
            self.drive(**{f"{channel}valid": 0 for channel in taken})
            channels = tuple(channel for channel in channels if channel not in taken)

    def clock(self, watch: bool = True) -> Steps:
        self.drive(clk=0)
        yield myhdl.delay(4)
        if watch:
            self.watch()
        if self.stalling and (self.ports["m_axis_tvalid"] or not self.awaiting):
            self.stalling -= 1
        self.drive(clk=1)
        yield myhdl.delay(5)
        self.drive(m_axis_tready=not self.stalling)

    def watch(self) -> None:
        """Check what the core offers just before a rising edge."""
        ports = self.ports
        beat = None
        if ports["m_axis_tvalid"]:
            beat = int(ports["m_axis_tdata"]), int(ports["m_axis_tlast"])
        self.quiet += 1
        if self.quiet > self.patience:
            self.finish("the core hangs")
        if self.held and beat != self.held:
            self.finish("a result changed while it waited")
        if beat and not self.due:
            self.finish("a result came that no sample asked for")
        self.held = None if ports["m_axis_tready"] else beat
        if beat and not self.held:
            if beat != (due := self.due.popleft()):
                self.compare_fields(beat, due)
            self.received += 1
            self.quiet = 0

    def compare_fields(self, got: tuple[int, int], want: tuple[int, int]) -> None:
        for field in output_fields(self.design):
            for index in range(field.count):
                low, mask = field.low + index * field.stride, (1 << field.stride) - 1
                words = got[0] >> low & mask, want[0] >> low & mask
                self.compare(self.received, field.name, index, *words)
        self.compare(self.received, "tlast", 0, got[1], want[1])

    def probe(self) -> Steps:
        while self.due:
            yield from self.clock()
        for _ in range(settling(self.design)):
            yield from self.clock()
        while True:
            action, address, value = self.read(PROBE)
            self.quiet = 0
            if action == Action.WEIGHT:
                array, index = self.places[address]
                word = int(self.circuit.signals[array][index]) % (
                    1 << self.design.fixed.weight.bits
                )
                self.compare(self.sent - 1, "weight", address, word, value)
                self.weights += 1
            elif action == Action.READ:
                self.drive(s_axil_araddr=address)
                yield from self.access(address, value, "s_axil_r", "s_axil_ar")
            elif action == Action.WRITE:
                strobes = value >> STROBES_SHIFT
                self.drive(s_axil_awaddr=address, s_axil_wdata=value % 2**32, s_axil_wstrb=strobes)
                yield from self.access(address, value, "s_axil_b", "s_axil_aw", "s_axil_w")
            elif action == Action.FINISH:
                self.finish()
            else:
                return

    def access(self, address: int, value: int, response: str, *requests: str) -> Steps:
        self.drive(**{f"{response}ready": 1})
        yield from self.transfer(*requests)
        while not self.ports[f"{response}valid"]:
            yield from self.clock()
        code = int(self.ports[f"{response}resp"])
        self.compare(self.sent - 1, "response", address, code, value >> RESPONSE_SHIFT & 3)
        if response == "s_axil_r":
            data = int(self.ports["s_axil_rdata"])
            self.compare(self.sent - 1, "register", address, data, value % 2**32)
        yield from self.clock()

    def compare(self, sample: int, field: str, index: int, got: int, want: int) -> None:
        if got != want:
            if self.mismatches < SHOWN_MISMATCHES:
                print(f"mismatch: sample {sample} {field}[{index}] core {got:x} model {want:x}")
            self.mismatches += 1

    def drive(self, **values: int) -> None:
        for name, value in values.items():
            self.ports[name].next = value

    def read(self, sizes: Sequence[int]) -> list[int]:
        words = [sys.stdin.buffer.read(size) for size in sizes]
        if len(words[-1]) != sizes[-1]:
            self.finish("the vectors end too soon")
        return list(map(int.from_bytes, words))

    def finish(self, fault: str | None = None) -> None:
        if fault:
            print(f"fault: sample {self.received}: {fault}")
        outcome = "FAIL" if fault or self.mismatches else "PASS"
        print(
            f"{outcome} samples {self.received - self.dropped}"
            f" dropped {self.dropped} mismatches {self.mismatches} weights {self.weights}"
        )
        raise myhdl.StopSimulation


def main(design_path: str, waves: str | None = None) -> None:
    bench = Bench(design_file.load(design_path))
    if waves:
        myhdl.traceSignals.filename = Path(waves).stem
        myhdl.traceSignals(bench.core)
    myhdl.Simulation(bench.core, bench.play()).run(quiet=1)


if __name__ == "__main__":
    main(*sys.argv[1:])
