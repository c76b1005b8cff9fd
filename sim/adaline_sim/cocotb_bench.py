"""The cocotb test that Icarus runs: it lets the Verilog bench feed the core, and ends the run.

Python wakes once, not on every clock, so the simulator sets the speed.
"""

from typing import Any

import cocotb


@cocotb.test()
async def core_equals_model(bench: Any) -> None:
    if bench.finished.value != 1:
        await bench.finished.rising_edge
    assert bench.passed.value == 1
