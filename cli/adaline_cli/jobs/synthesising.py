"""A core in a folder through Yosys and nextpnr."""

from pathlib import Path

import adaline_sim
from adaline import design_file
from adaline.scratch import workshop
from adaline_cli.jobs.verifying import BUDGET_SECONDS
from adaline_cli.observer import SILENT, Observer
from adaline_hdl.fpga.synthesis import Synthesis, synthesise
from adaline_sim import Verdict, package, programs


def synth(
    folder: str | Path,
    device: str,
    seed: int = 1,
    *,
    speed_grade: int | None = None,
    route: bool = True,
    check: bool = False,
    samples: int | None = None,
    observer: Observer = SILENT,
) -> tuple[Synthesis, Verdict | None]:
    """Measure the Verilog as it stands. With `check`, run its netlist against the model too."""
    design = design_file.load(Path(folder, package.DESIGN_FILE))
    core = package.core_path(folder, design)
    if check:
        programs.require("icarus")
    with workshop() as scratch:
        synthesis = synthesise(
            core,
            design,
            device,
            seed,
            speed_grade=speed_grade,
            route=route,
            netlist_folder=scratch if check else None,
            progress=observer.progress,
        )
        if not check:
            return synthesis, None
        observer.progress("Simulating the netlist")
        return synthesis, adaline_sim.simulate(
            folder,
            netlist=synthesis.netlist,
            samples=samples,
            seconds=None if samples else BUDGET_SECONDS,
        )
