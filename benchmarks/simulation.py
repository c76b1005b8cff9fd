"""Simulation of 16 taps: Icarus against a cocotbext-axi bench, and Verilator against Icarus.

Every run checks each result against the model. Rates are samples per second of wall time, start-up
included and builds apart, best of three.
"""

import os
import tempfile
import time
from pathlib import Path

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiStreamBus, AxiStreamSink, AxiStreamSource

ICARUS_SAMPLES = 100_000
VERILATOR_SAMPLES = 10_000_000


@cocotb.test()
async def peer_bench(core):
    """cocotbext-axi at its quickest: a C clock, whole-word beats, one frame, ready-made words."""
    samples, results = np.load(os.environ["BEATS"]).tolist()
    Clock(core.clk, 10, "ns", impl="gpi").start()
    core.rst.value = 1
    await ClockCycles(core.clk, 2)
    source = AxiStreamSource(AxiStreamBus.from_prefix(core, "s_axis"), core.clk, byte_lanes=1)
    sink = AxiStreamSink(AxiStreamBus.from_prefix(core, "m_axis"), core.clk, byte_lanes=1)
    for end in (source, sink):
        end.log.setLevel("WARNING")
    core.rst.value = 0
    await source.send(samples)
    assert list((await sink.recv()).tdata) == results


def main():
    # Imported here because the simulator imports this file too, and would be timed doing so.
    from cocotb_tools.runner import get_results, get_runner

    from adaline.design import Design
    from adaline.formats import Precision
    from adaline.learner import Learner
    from adaline.stream import Stream
    from adaline_sim import simulate
    from adaline_sim.package import generate

    design = Design(taps=16, bias=False, precision=Precision())
    random = np.random.default_rng(0)
    x = random.integers(-(2**14), 2**14, VERILATOR_SAMPLES)
    d = np.convolve(x, random.uniform(-0.2, 0.2, 16))[: len(x)].astype(np.int64)
    stream = Stream(x[:, None], d.clip(-(2**15), 2**15 - 1)[:, None], np.zeros(len(x), np.uint8))
    short = stream[:ICARUS_SAMPLES]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        core = generate(design, folder)[0]
        nets, errors, decisions = Learner(design).run(short)
        samples = short.inputs[:, 0] % 2**16 | short.targets[:, 0] % 2**16 << 16
        results = nets[:, 0] % 2**16 | errors[:, 0] % 2**16 << 16 | decisions % 2**8 << 32
        np.save(folder / "beats.npy", [samples, results])
        runner = get_runner("icarus")
        runner.build(
            sources=[core],
            hdl_toplevel=design.name,
            build_dir=folder,
            build_args=["-g2005"],
            log_file=folder / "log",
        )

        def peer():
            start = time.perf_counter()
            report = runner.test(
                Path(__file__).stem,
                design.name,
                log_file=folder / "log",
                extra_env={"BEATS": str(folder / "beats.npy")},
            )
            seconds = time.perf_counter() - start
            assert get_results(report) == (1, 0), (folder / "log").read_text()
            return len(short) / seconds

        def ours(data, simulator):
            verdict = simulate(folder, data, simulator).require()
            return verdict.samples / verdict.seconds

        rounds = [(peer(), ours(short, "icarus"), ours(stream, "verilator")) for _ in range(3)]
    axi, icarus, verilator = np.max(rounds, axis=0)
    print(f"cocotbext-axi in Icarus {axi:12,.0f} samples/s")
    print(f"--sim icarus            {icarus:12,.0f} samples/s  {icarus / axi:6.2f}× cocotbext-axi")
    print(
        f"--sim verilator         {verilator:12,.0f} samples/s  {verilator / icarus:6.1f}× Icarus"
    )


if __name__ == "__main__":
    main()
