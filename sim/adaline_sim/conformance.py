"""The one check that every design must pass, whatever its architecture."""

import tempfile
from dataclasses import replace
from typing import Any

from adaline import files
from adaline.design import Design
from adaline_hdl.timing import timing
from adaline_sim.package import core_files
from adaline_sim.simulation import simulate
from adaline_sim.verdict import Verdict


def check_design(design: Design, simulator: str = "icarus", **options: Any) -> Verdict:
    """Export the core and `simulate` it. A latency or rate other than the stated one fails too."""
    with tempfile.TemporaryDirectory(prefix="adaline-") as folder:
        files.write_folder(folder, core_files(design, "vhdl" if simulator == "ghdl" else "verilog"))
        verdict = simulate(folder, simulator=simulator, **options)
    times = timing(design)
    stated = times.latency, times.clocks_per_sample
    measured = verdict.latency, verdict.clocks_per_sample
    if not verdict.passed or None in measured or measured == stated:
        return verdict
    fault = f"sample 0: latency and clocks per sample are {measured}, but {stated} are stated"
    return replace(verdict, mismatches=1, fault=fault)
