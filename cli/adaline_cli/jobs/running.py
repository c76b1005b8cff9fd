"""The main job: from data to a verified core."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from adaline import files
from adaline.design import Design
from adaline.errors import AdalineError, InputError
from adaline.formats import one_of
from adaline.options import Options
from adaline_cli.jobs.comparing import compared
from adaline_cli.jobs.delivery import Delivery
from adaline_cli.jobs.outcome import REPORT_FILE, UNTRAINED, Outcome
from adaline_cli.jobs.results import staged_names
from adaline_cli.jobs.source import Source
from adaline_cli.jobs.training import planned
from adaline_cli.jobs.verifying import Simulation, check, check_in_relay
from adaline_cli.observer import SILENT, Observer
from adaline_hdl.export.names import check_name
from adaline_hdl.fpga.devices import Device
from adaline_sim import package, programs

CURVES_FILE = "learning-curves.png"
_TRAINED_CHECK_SAMPLES = 500
_TRAINED_CHECK_SECONDS = 3.0


def run(
    data: Source | str | Path,
    folder: str | Path,
    options: Options | None = None,
    delivery: Delivery | None = None,
    simulation: Simulation | None = None,
    *,
    synth: bool = False,
    report: bool = True,
    force: bool = False,
    command: str = "",
    observer: Observer = SILENT,
) -> Outcome:
    """Train, compare with float, generate, simulate and report; write all of it or none.

    `folder` gets the trained core, and its `untrained` folder the same core with the starting
    weights, which is the one that learns in the simulator. A mismatch is returned, not raised:
    see `Outcome.require`. `command` is what the report gives for reproducing it. `synth` adds the
    trained core's size and clock rate on the delivery's device.
    """
    source, folder = Source.of(data), Path(folder)
    options, delivery = options or Options(), delivery or Delivery()
    suffix = package.SUFFIXES[one_of("the language", delivery.language, package.SUFFIXES)]
    asked = simulation or Simulation()
    simulation = _with_simulator(asked, delivery.language)
    if synth and delivery.language != "verilog":
        raise InputError("Yosys reads no VHDL: leave --synth out")
    name = options.name or Design().name
    check_name(name, taken=())
    core = [package.DESIGN_FILE, name + suffix]
    paths = [place / file for place in (folder, folder / UNTRAINED) for file in core]
    paths += [folder / REPORT_FILE] if report else []
    paths += [Path(simulation.waves)] if simulation.waves else []
    files.check_replaceable(paths, force=force, inputs=source.files)

    with files.staged_folder(folder, force=force, inputs=source.files) as stage:
        chosen = planned(source, options, observer, delivery=delivery, strict=True)
        outcome = compared(chosen, stage, observer)
        start, trained = outcome.comparison.fixed.start, outcome.comparison.fixed.design

        observer.progress("Generating")
        rate = delivery.constrained_rate(trained)
        files.write_folder(stage, package.contents(trained, delivery.language, rate))
        files.write_folder(stage / UNTRAINED, package.core_files(start, delivery.language))
        brief = Simulation(simulation.sim, _TRAINED_CHECK_SAMPLES)
        with ThreadPoolExecutor(1) as beside:  # a large core takes long to compile
            corners = beside.submit(
                check, stage, trained, None, brief, force, SILENT, _TRAINED_CHECK_SECONDS
            )
            whole = check if asked.sim or delivery.language != "verilog" else check_in_relay
            training = whole(stage / UNTRAINED, start, chosen.course, simulation, force, observer)
        outcome = replace(outcome, check=training, trained_check=corners.result())
        outcome = replace(outcome, forecast=delivery.forecast(trained))
        if synth:
            outcome = _with_synthesis(outcome, stage, delivery.target, observer)
        if report:
            _draw(outcome, stage, command, observer)
        names = staged_names(stage)
    return replace(outcome, files=tuple(folder / name for name in names))


def _with_synthesis(outcome: Outcome, folder: Path, device: Device, observer: Observer) -> Outcome:
    """A core that can't be synthesised here is still verified, and worth keeping."""
    from adaline_cli.jobs.synthesising import synth

    try:
        made, _ = synth(folder, device.name, speed_grade=device.grade, observer=observer)
        return replace(outcome, synthesis=made)
    except AdalineError as error:
        return replace(outcome, synthesis_error=error)


def _draw(outcome: Outcome, folder: Path, command: str, observer: Observer) -> None:
    (folder / REPORT_FILE).write_text(outcome.report(command, observer), "utf-8")
    from adaline_cli import plots

    (folder / CURVES_FILE).write_bytes(
        plots.image(plots.learning_curves(outcome.comparison), "png")
    )


def _with_simulator(simulation: Simulation, language: str) -> Simulation:
    """The simulator named, which must be there; else the language's own, or MyHDL's."""
    if simulation.sim is None:
        usual = "ghdl" if language == "vhdl" else "icarus"
        return replace(simulation, sim=usual if programs.installed(usual) else "myhdl")
    programs.require(one_of("the simulator", simulation.sim, programs.SIMULATORS))
    return simulation
