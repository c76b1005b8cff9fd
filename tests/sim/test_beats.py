"""Several samples a clock: how beats are filled, and that each bench sees into every place."""

import subprocess
import sys

import find_libpython
import numpy as np
import pytest

from adaline import files
from adaline.design import Design
from adaline.formats import Precision
from adaline.stream import LAST, Stream
from adaline_sim import simulate
from adaline_sim.beats import BeatPacker, Transfers
from adaline_sim.bench.contract import EMPTY, TLAST
from adaline_sim.bench.delivery import cocotb_test, core_facts
from adaline_sim.package import core_files
from tests.sim.test_simulate import noise

# net[n] = x[n] + 2·x[n−1], in whole numbers.
FIR = Design(
    taps=2,
    bias=False,
    frozen=True,
    weights=((1.0, 2.0),),
    precision=Precision("Q12.0", "Q3.0", "Q16.0", 3),
    arch="pipelined",
    samples_per_clock=4,
)
BY_HAND = """
@cocotb.test()
async def by_hand(dut):
    driver = await start(dut)
    await driver.send(CORE.pack(input=[1, 2, 3, 4]))
    await driver.send(CORE.pack(input=[5, 99, 99, 99]), control=TLAST, samples=1)
    await driver.send(CORE.pack(input=[6, 7, 8, 99]), samples=3)
    await driver.send(CORE.pack(input=[99] * 4), due=0, control=TLAST, samples=0)
    await driver.send(CORE.pack(input=[9, 99], target=[30]), 0x01_0005_0019, TLAST, samples=1)
    await driver.drain()
    print("nets", [result["net"][0] for result in driver.scoreboard.results])
"""


def packets(lengths):
    control = np.zeros(sum(lengths), np.uint8)
    control[np.cumsum(lengths) - 1] = LAST
    return control


@pytest.mark.needs("libpython")
def test_short_beats_leave_no_gap_in_the_delay_line(tmp_path):
    test = cocotb_test(core_facts(FIR)).replace("\n@cocotb.test()\n", "\n")
    test = test.replace("# Add your own tests here.", BY_HAND)
    files.write_folder(tmp_path, {**core_files(FIR), "by_hand.py": test})
    run = subprocess.run([sys.executable, tmp_path / "by_hand.py"], capture_output=True, text=True)
    assert run.returncode == 0 and "nets [1, 4, 7, 10, 13, 16, 19, 22]" in run.stdout, run.stdout


def test_packets_end_in_every_way_however_they_are_cut():
    control = packets([1, 2, 3, 4, 5, 8] * 30)[:, None]
    numbers = (np.arange(len(control)) % 255 + 1).astype(np.uint8)[:, None]
    samples = Transfers(control, numbers, numbers)
    beats, count = BeatPacker(4, seed=0).pack(samples)
    empty = beats.control[:, ::-1] & EMPTY != 0
    filled = ~np.logical_or.accumulate(empty, axis=1)
    offered, due = beats.offered[:, ::-1], beats.due[:, :0:-1]

    assert count == len(control) and (offered[filled] == numbers[:, 0]).all()
    assert (due == offered * filled).all() and offered[~filled].mean() > 100
    assert (beats.due[:, 0] == filled @ [1, 2, 4, 8]).all()
    endings = set(zip(filled.sum(axis=1), beats.control[:, -1] >= TLAST, strict=True))
    assert endings == {(fill, last) for fill in range(5) for last in (0, 1)} - {(0, 0)}
    assert (~empty & ~filled).any()

    cut = BeatPacker(4, seed=0)
    pieces = [cut.pack(Transfers(*(c[n : n + 3] for c in samples)))[0] for n in range(0, count, 3)]
    assert all(map(np.array_equal, map(np.vstack, zip(*pieces, strict=True)), beats))


@pytest.mark.parametrize("bench", ["cocotb", "verilog"])
def test_a_bench_counts_samples_and_names_the_one_whose_tkeep_is_wrong(
    exported, monkeypatch, bench
):
    if bench == "verilog":
        monkeypatch.setattr(find_libpython, "find_libpython", lambda: None)
    x = noise(15)
    stream = Stream(x.inputs, x.targets, packets([1, 7, 2, 5]))
    folder = exported(FIR)
    assert simulate(folder, stream, pauses=True).require().samples == 15

    core = folder / "adaline_core.v"
    core.write_text(core.read_text().replace("m_axis_tkeep = ", "m_axis_tkeep = 20'hf7fff & "))
    mismatch = simulate(folder, stream).first_mismatch
    assert (mismatch.sample, mismatch.field) == (4, "tkeep")
