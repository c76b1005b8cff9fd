"""From a design, or from options alone, to a core and the package around it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from adaline import design_file, files
from adaline.design import Design
from adaline.errors import InputError
from adaline.formats import one_of
from adaline.options import EPSILON_OPTIONS, Options, blank_design
from adaline.revision import check_formats, revised
from adaline_cli.observer import SILENT, Observer
from adaline_hdl.fpga.devices import device_named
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
            device_named(self.device)

    def stated_in(self, options: Options) -> Options:
        """The options, with this rate as the signals' unless they give one."""
        return replace(options, sample_rate=options.sample_rate or self.sample_rate)

    def fitted(
        self, options: Options, design_of: Callable[[Options], Design], observer: Observer
    ) -> tuple[Options, dict[str, str]]:
        """The options with the smallest architecture that meets the rate, unless they name one.

        If that takes another rule, the second result gives the reason.
        """
        if self.sample_rate is None:
            if self.device is not None:
                raise InputError("--device picks a core for a rate: give --sample-rate as well")
            return options, {}
        if options.given("arch", "lanes"):
            observer.note("The architecture was given, so the rate sets only the clock constraint.")
            return options, {}
        from adaline_hdl.fpga.choice import any_fits, choose_architecture

        rate, device, reasons = self.sample_rate, self.device or DEFAULT_DEVICE, {}
        first = design_of(options)
        try:
            design, reason = choose_architecture(first, rate, device)
        except InputError as refusal:
            tuned = options.given("rule", "guard_block", *EPSILON_OPTIONS)
            if not first.learning_rule.has_epsilon or tuned:
                raise
            fits = any_fits(first, device)
            for rule in ("nlms", "lms") if first.guarded else ("lms",):
                simpler = replace(options, rule=rule)
                hint = f"; --rule lms has {'faster' if fits else 'smaller'} cores"
                with suppress(InputError):
                    design = design_of(simpler)
                    hint = ""  # the rule is being tried here, so it is no cure to offer
                    design, reason = choose_architecture(design, rate, device)
                    break
            else:
                raise InputError(f"{refusal}{hint}") from None
            fault = f"on {device} is that fast" if fits else f"fits {device}"
            fault = f"{first.rule if first.guarded else 'NLMS'} core {fault}"
            options, reasons = simpler, {"rule": f"no {fault}"}
            observer.note(f"No {fault}, so the rule is {rule}.")
        observer.note(reason)
        return replace(options, arch=design.arch, lanes=design.lanes), reasons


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
    options = delivery.stated_in(options)
    saved = None if design_path is None else design_file.load(design_path)
    if saved and not saved.precision and not (options.input_format and options.weight_format):
        raise InputError(f"{design_path} is float: train without --float, or give the formats")
    if saved is None:
        design = blank_design(delivery.fitted(options, blank_design, observer)[0])
        check_formats(design)
    else:
        options = delivery.fitted(options, lambda tried: revised(saved, tried)[0], observer)[0]
        design, notes = revised(saved, options)
        for note in notes:
            observer.note(note)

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
