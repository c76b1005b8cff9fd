"""A cocotb test that uses two cores through cocotbext-axi alone, and records what they answer."""

import itertools
import json
import random
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotbext import axi

CONTROL, STATUS, SAMPLES, OVERFLOW, WEIGHTS = 0x04, 0x0C, 0x10, 0x18, 0x40


class Client:
    def __init__(self, top, prefix, job):
        self.job = job
        stream = axi.AxiStreamBus.from_prefix
        self.source = axi.AxiStreamSource(stream(top, f"{prefix}_s_axis"), top.clk, byte_lanes=1)
        self.sink = axi.AxiStreamSink(stream(top, f"{prefix}_m_axis"), top.clk, byte_lanes=1)
        self.bus = axi.AxiLiteMaster(axi.AxiLiteBus.from_prefix(top, f"{prefix}_s_axil"), top.clk)
        write, read = self.bus.write_if, self.bus.read_if
        channels = (write.aw_channel, write.w_channel, write.b_channel)
        for end in (self.source, self.sink, *channels, read.ar_channel, read.r_channel):
            end.set_pause_generator(random.random() < 0.4 for _ in itertools.count())
        for end in (self.source, self.sink, write, read):
            end.log.setLevel("ERROR")

    async def process(self, samples):
        await self.source.send(samples)
        return list((await self.sink.recv()).tdata)

    async def weights(self):
        while not await self.bus.read_dword(STATUS):
            pass
        return (await self.bus.read(WEIGHTS, self.job["weight_bytes"])).data


async def meanwhile(task, access):
    """Repeat a register access for as long as the task runs."""
    answers = []
    while not task.done():
        answers.append(await access())
    return answers


@cocotb.test(timeout_time=2, timeout_unit="ms")
async def record(top):
    job, seen = json.loads(Path("job.json").read_text()), {}
    Clock(top.clk, 10, "ns").start()
    top.rst.value = 1
    await ClockCycles(top.clk, 2)
    first, fresh = Client(top, "first", job), Client(top, "fresh", job)
    await ClockCycles(top.clk, 2)
    top.rst.value = 0

    async def look():
        await first.bus.read_dword(WEIGHTS)
        return min([await first.bus.read_dword(STATUS) for _ in range(3)])

    training = cocotb.start_soon(first.process(job["training"]))
    writes = cocotb.start_soon(meanwhile(training, lambda: first.bus.write_dword(OVERFLOW, 0)))
    seen["status"] = await meanwhile(training, look)
    seen["writes"] = len(await writes)
    seen["training"] = await training
    trained = await first.weights()
    seen["trained"] = trained.hex()

    await fresh.bus.write(WEIGHTS, trained)
    await fresh.bus.write_dword(CONTROL, 1)
    await first.bus.write_dword(CONTROL, 1)
    seen["refusals"] = [
        (await fresh.bus.read(0x3C, 4)).resp,
        (await fresh.bus.write(0x3C, bytes(4))).resp,
        (await fresh.bus.read(WEIGHTS + job["weight_bytes"], 4)).resp,
        (await fresh.bus.write(WEIGHTS + 1, b"\x55")).resp,
        (await fresh.bus.write(CONTROL, bytes(2))).resp,
        (await fresh.bus.write(SAMPLES, bytes(4))).resp,
    ]
    seen["first"] = await first.process(job["trial"])
    seen["fresh"] = await fresh.process(job["trial"])

    # The datasheet's recipe for a consistent set of weights, on a core that keeps running.
    await first.bus.write_dword(CONTROL, 0)
    before = await first.bus.read_dword(SAMPLES)
    running = cocotb.start_soon(first.process(job["training"]))
    while await first.bus.read_dword(SAMPLES) < before + 5:
        pass
    await first.bus.write_dword(CONTROL, 1)
    seen["snapshot"] = (await first.weights()).hex()
    seen["still_running"] = not running.done()
    seen["running"] = await running
    Path("seen.json").write_text(json.dumps(seen))
