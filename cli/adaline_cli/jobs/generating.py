"""From a design, or from options alone, to a core and the package around it."""

from dataclasses import dataclass
from pathlib import Path

from adaline import design_file, files
from adaline.design import Design
from adaline.errors import InputError
from adaline.formats import one_of
from adaline.options import Options, blank_design, overridden
from adaline_cli.observer import SILENT, Observer
from adaline_sim import package

DEFAULT_DEVICE = "ecp5-85k"


@dataclass(frozen=True)
class Delivery:
    """The core's language, and the sample rate and FPGA to pick its architecture for."""

    language: str = "verilog"
    sample_rate: float | None = None
    device: str | None = None

    def __post_init__(self) -> None:
        one_of("the language", self.language, package.SUFFIXES)
        if self.device is not None:
            from adaline_hdl.fpga.devices import DEVICES

            one_of("the device", self.device, DEVICES)

    def fitted(self, design: Design, options: Options, observer: Observer) -> Design:
        """The design in the smallest architecture that meets the rate, unless one was named."""
        if self.sample_rate is None:
            if self.device is not None:
                raise InputError("--device picks a core for a rate: give --sample-rate as well")
            return design
        if options.given("arch", "lanes"):
            observer.note("The architecture was given, so the rate sets only the clock constraint.")
            return design
        from adaline_hdl.fpga.choice import choose_architecture

        design, reason = choose_architecture(
            design, self.sample_rate, self.device or DEFAULT_DEVICE
        )
        observer.note(reason)
        return design


def generate(
    design_path: str | Path | None,
    folder: str | Path,
    options: Options | None = None,
    delivery: Delivery | None = None,
    *,
    force: bool = False,
    observer: Observer = SILENT,
) -> tuple[Design, list[Path]]:
    """Write the package of a saved design, changed by `options`, or of a blank one."""
    options, delivery = options or Options(), delivery or Delivery()
    saved = None if design_path is None else design_file.load(design_path)
    design = blank_design(options) if saved is None else overridden(saved, options)
    if design.precision is None:
        raise InputError(f"{design_path} is float: train without --float, or give the formats")
    design = delivery.fitted(design, options, observer)

    observer.progress("Generating")
    contents = package.contents(design, delivery.language, delivery.sample_rate)
    paths = [Path(folder, name) for name in contents]
    beside = Path(folder, package.DESIGN_FILE)
    if design_path and beside.is_file() and beside.samefile(design_path):
        if design != saved:
            raise InputError(f"these options would change the input, {beside}: choose another -o")
        del contents[package.DESIGN_FILE]  # it stays as the user keeps it
    files.write_folder(folder, contents, force=force, inputs=[design_path] if design_path else [])
    return design, paths
