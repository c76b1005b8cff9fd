"""One core through Yosys and nextpnr: its size, its clock rate and its critical path."""

import json
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from adaline.design import Design
from adaline.errors import CheckError, InputError
from adaline.spec.resources import Resources
from adaline_hdl.cores import timing
from adaline_hdl.cost import estimate
from adaline_hdl.fpga.cell_models import cell_models
from adaline_hdl.fpga.choice import what_would_fit
from adaline_hdl.fpga.devices import Device, Family, device_named
from adaline_hdl.fpga.yowasp import ToolError, run_nextpnr, run_yosys
from adaline_hdl.ports import ports

_TOP = "adaline__surroundings"  # no core may have a double underscore in its name
_TARGET_MHZ = 200


@dataclass(frozen=True)
class Synthesis:
    """The counts are the core's own. A LUT used for carries or as RAM counts as a LUT."""

    device: str
    luts: int
    flip_flops: int
    multipliers: int
    block_rams: int
    fmax_mhz: float | None = None  # only ever a rate that nextpnr timed on every path
    samples_per_second: float | None = None
    critical_path: str | None = None
    speed_grade: int | None = None  # that the rates are for, if the device has grades
    remarks: tuple[str, ...] = ()
    netlist: tuple[Path, ...] = ()  # with its cell models

    def as_dict(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "netlist"}


def synthesise(
    verilog_path: Path,
    design: Design,
    device: str,
    seed: int = 1,
    *,
    speed_grade: int | None = None,
    route: bool = True,
    netlist_folder: Path | None = None,
    progress: Callable[[str], object] = lambda step: None,
) -> Synthesis:
    """Synthesise the file as it stands, between registers so that its ports' paths count too."""
    target = device_named(device, speed_grade)
    if verilog_path.suffix != ".v":
        raise InputError(f"Yosys reads Verilog, not {verilog_path.name}: generate it as Verilog")
    if route and target.capacity:
        # Yosys can take many minutes over a core that has no chance.
        guess = estimate(design, device)
        if Resources(*(count // 2 for count in guess)).beyond(target.capacity):
            raise _too_large(design, device, "about " + " and ".join(guess.beyond(target.capacity)))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        progress("Synthesising")
        cells = _map(folder, verilog_path, design, target.family, netlist_folder is not None)
        used = _count(cells, target.family)
        result = Synthesis(device, *used)
        if netlist_folder:
            models = netlist_folder / "cell_models.v"
            models.write_text(cell_models(target.family, {cell["type"] for cell in cells}))
            netlist = Path(shutil.copy(folder / "netlist.v", netlist_folder))
            result = replace(result, netlist=(netlist, models))
        if not route:
            return result
        if target.capacity is None:
            return replace(result, remarks=(f"{device} is only counted, not placed or timed.",))
        if shortage := used.beyond(target.capacity):
            raise _too_large(design, device, " and ".join(shortage))
        progress("Placing and routing")
        report = _place_and_route(folder, design, device, target, seed)
    if untimed := _untimed_cells(cells):
        remark = (
            f"It places and routes, but nextpnr doesn't time {untimed}: no clock rate is given."
        )
        return replace(result, remarks=(remark,))
    fmax = min(clock["achieved"] for clock in report["fmax"].values())
    beats = fmax * 1e6 / timing(design).clocks_per_sample
    return replace(
        result,
        fmax_mhz=round(fmax, 2),
        samples_per_second=round(beats * design.samples_per_clock * design.samples_per_symbol),
        critical_path=_critical_path(report),
        speed_grade=target.grade,
    )


def _map(
    folder: Path, verilog_path: Path, design: Design, family: Family, write_netlist: bool
) -> list[dict[str, Any]]:
    """The core's cells, in the family's own primitives."""
    shutil.copyfile(verilog_path, folder / "core.v")
    (folder / "top.v").write_text(_surroundings(design))
    script = f"read_verilog core.v top.v; {family.synthesis.format(top=_TOP)}; write_json top.json"
    if write_netlist:
        # Icarus is many times faster on single bits than on slices of wide buses.
        script += f"; select {design.name}; splitnets; write_verilog -noattr -selected netlist.v"
    run_yosys(folder, script)
    modules = json.loads((folder / "top.json").read_text())["modules"]
    return list(modules[design.name]["cells"].values())


def _surroundings(design: Design) -> str:
    """A register on each port bit, fed from one pin, so that any number of ports can be placed."""
    connections, bits = [".clk(clk)"], Counter[str]()
    for port in ports(design)[1:]:
        low = bits[port.direction]
        bits[port.direction] += port.bits
        connections.append(f".{port.name}({port.direction}s[{low} +: {port.bits}])")
    return f"""
module {_TOP} (input clk, input serial);
    reg [{bits["input"] - 1}:0] inputs;
    wire [{bits["output"] - 1}:0] outputs;
    reg [{bits["output"] - 1}:0] captured;
    always @(posedge clk) inputs <= {{serial, inputs[{bits["input"] - 1}:1]}};
    (* keep *) always @(posedge clk) captured <= outputs;
    (* keep, keep_hierarchy *) {design.name} core ({", ".join(connections)});
endmodule
"""


def _count(cells: list[dict[str, Any]], family: Family) -> Resources:
    totals = [0] * len(Resources._fields)
    for kind, count in Counter(cell["type"] for cell in cells).items():
        for pattern, takes in family.cells.items():
            if re.fullmatch(pattern, kind):
                totals = [total + count * each for total, each in zip(totals, takes, strict=True)]
    return Resources(*totals)


def _place_and_route(folder: Path, design: Design, name: str, device: Device, seed: int) -> Any:
    arguments = [*device.nextpnr, "--json", "top.json", "--report", "report.json"]
    arguments += ["--speed", str(device.grade)] if device.grade else []
    arguments += ["--freq", str(_TARGET_MHZ), "--timing-allow-fail", "--seed", str(seed)]
    try:
        run_nextpnr(folder, device.family.name, arguments, _routing_seconds(design, name))
    except ToolError as error:
        # LUTs and flip-flops share cells, so the counts alone can look as if they fit.
        if re.search(r"Unable to (place|find legal)|Failed to expand region", error.log):
            raise _too_large(design, name, "more logic cells than can be placed") from None
        raise
    return json.loads((folder / "report.json").read_text())


def _routing_seconds(design: Design, device: str) -> float:
    """Several times what a core of this size usually takes."""
    cost = estimate(design, device)
    return 300 + (cost.luts + cost.flip_flops) / 20


def _too_large(design: Design, device: str, needs: str) -> CheckError:
    cure = what_would_fit(design, device_named(device))
    return CheckError(f"the core doesn't fit {device}, needing {needs}: {cure}")


def _untimed_cells(cells: list[dict[str, Any]]) -> str | None:
    for cell in cells:
        if cell["type"] == "SB_MAC16":
            return "the inside of iCE40's DSP blocks"
        clocks = [v for key, v in cell["parameters"].items() if re.fullmatch("REG_.*_CLK", key)]
        if cell["type"] == "MULT18X18D" and any(clock.strip() != "NONE" for clock in clocks):
            return "ECP5 multipliers whose own registers are on"
    return None


def _critical_path(report: Any) -> str:
    """From which register to which, and where the time goes."""
    clocked = [
        path for path in report["critical_paths"] if "<async>" not in path["from"] + path["to"]
    ]
    steps = max(
        (path["path"] for path in clocked), key=lambda steps: sum(s["delay"] for s in steps)
    )
    wiring = sum(step["delay"] for step in steps if step["type"] == "routing")
    total = sum(step["delay"] for step in steps)
    start, end = (_signal_of(step["to"]["cell"]) for step in (steps[0], steps[-1]))
    return f"{start} to {end}: {total:.2f} ns, of which {wiring:.2f} ns is wiring"


def _signal_of(cell: str) -> str:
    """Yosys names a cell after a signal near it, with the cells between in capitals."""
    return re.split(r"_(?:TRELLIS|SB|LUT4|CCU2C|MULT18X18D|PFUMX|L6MUX21)|\$", cell)[
        0
    ].removeprefix("core.")
