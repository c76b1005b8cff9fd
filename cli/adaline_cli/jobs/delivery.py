"""`Delivery`: what a core is wanted for, and the architecture that follows from that."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

from adaline.design import Design
from adaline.errors import InputError
from adaline.options import Options
from adaline_cli.jobs.fitting import SCHEDULE_OPTIONS, Draft, Drafter, Search, T, sentence
from adaline_cli.observer import Observer
from adaline_hdl.fpga import choice
from adaline_hdl.fpga.devices import Device, device_named

DEFAULT_DEVICE = "ecp5-85k"


@dataclass(frozen=True)
class Delivery:
    """The core's language, and the sample rate and FPGA to pick its architecture for."""

    language: str = "verilog"
    sample_rate: float | None = None
    device: str | None = None
    speed_grade: int | None = None

    def __post_init__(self) -> None:
        device_named(self.device or DEFAULT_DEVICE, self.speed_grade)
        if self.sample_rate is not None and not 0 < self.sample_rate < math.inf:
            raise InputError(f"the sample rate can't be {self.sample_rate}: give samples a second")

    @property
    def target(self) -> Device:
        return device_named(self.device or DEFAULT_DEVICE, self.speed_grade)

    @property
    def is_asked(self) -> bool:
        """Whether a rate or a device was named, which the core must then suit."""
        return bool(self.sample_rate or self.device)

    def stated_in(self, options: Options, is_new: bool = True) -> Options:
        """The options, with this rate and, for a new design, this device's multipliers."""
        bits = min(self.target.family.multiplier) if is_new else None
        return replace(
            options,
            sample_rate=options.sample_rate or self.sample_rate,
            multiplier_bits=options.multiplier_bits or bits,
        )

    def rate_of(self, design: Design) -> float:
        """Samples a second; 0 if nothing says."""
        return self.sample_rate or design.sample_rate

    def constrained_rate(self, design: Design) -> float | None:
        """The rate that sets the clock constraint, if one was asked for."""
        return self.rate_of(design) if self.is_asked else None

    def forecast(self, design: Design) -> choice.Forecast:
        return choice.forecast(design, self.target, self.rate_of(design))

    def fitted(
        self, options: Options, drafter: Drafter[T], observer: Observer, strict: bool = True
    ) -> Draft[T]:
        """The draft in the architecture that suits, unless the options name one.

        If what was asked for can't be met, that is an error if `strict`, and else a note.
        """
        search = Search(options, drafter, self.target, observer)
        if options.given(*SCHEDULE_OPTIONS):
            if self.sample_rate:
                observer.note(
                    "The architecture was given, so the rate sets only the clock constraint."
                )
            return search.first
        rate = self.rate_of(search.first.design)
        try:
            return search.for_rate(rate, self.is_asked) if rate else search.for_size()
        except InputError as refusal:
            if strict and self.is_asked:
                raise
            observer.note(f"{sentence(str(refusal))}.")
        with suppress(InputError):
            return search.for_size()
        return search.first
