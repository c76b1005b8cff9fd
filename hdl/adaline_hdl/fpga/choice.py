"""Which architecture to use, from estimates of each one's size and speed."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from adaline.design import Design
from adaline.errors import InputError
from adaline.formats import counted, step_text
from adaline.spec.architectures import ARCHITECTURES
from adaline.spec.lookahead import form_of, largest_two_clock_step
from adaline_hdl.cores import core_of, timing
from adaline_hdl.cost import estimate
from adaline_hdl.fpga.devices import device_named
from adaline_hdl.ports import beat_name

_FULLEST = 0.85  # of a device's LUTs and flip-flops, to leave the estimate and the placer room


def choose_architecture(design: Design, sample_rate: float, device: str) -> tuple[Design, str]:
    """The smallest exact architecture that should fit and keep up, and why."""
    if not 0 < sample_rate < math.inf:
        raise InputError(f"the sample rate can't be {sample_rate}: give samples per second")
    fitting = [each for each in _exact_variants(design) if _fits(each, device)]
    if not fitting:
        raise InputError(f"no architecture fits {device}: {_SMALLER}")
    fitting.sort(key=lambda each: _size(each, device))
    rates = []
    for candidate in fitting:
        rates.append(expected_rate(candidate, device))
        if rates[-1] >= sample_rate:
            cost = estimate(candidate, device)
            return candidate, (
                f"{_options(candidate)} is the smallest exact core that should reach "
                f"{sample_rate:,.0f} samples/s on {device}: about {_rounded(rates[-1])} samples/s, "
                f"{_rounded(cost.luts)} LUTs and {cost.multipliers} multipliers. "
                "These are estimates, which `adaline synth` checks."
            )
    fastest = fitting[rates.index(max(rates))]
    cure = _SMALLER
    if fastest.architecture.looks_ahead and not form_of(fastest).two_clock:
        quicker = replace(fastest, step=largest_two_clock_step(fastest))
        if _fits(quicker, device) and expected_rate(quicker, device) >= sample_rate:
            cure = f"--step {step_text(quicker.step)} or less gets its faster form"
    elif not fastest.architecture.tree_radix:
        with suppress(InputError):
            late = replace(design, arch="pipelined", lanes=1)
            if _fits(late, device) and expected_rate(late, device) >= sample_rate:
                delay = counted(late.update_delay, beat_name(late))
                cure = f"--arch pipelined should, but it learns {delay} late"
    raise InputError(
        f"no exact core on {device} should reach {sample_rate:,.0f} samples/s: "
        f"{_options(fastest)} makes about {_rounded(max(rates))}; {cure}"
    )


def any_fits(design: Design, device: str) -> bool:
    return any(_fits(each, device) for each in _exact_variants(design))


def what_would_fit(design: Design, device: str) -> str:
    """Advice for a core that is too large: the fastest smaller one that should fit."""
    smaller = [
        each
        for each in _exact_variants(design)
        if _size(each, device) < _size(design, device) and _fits(each, device)
    ]
    if not smaller:
        return _SMALLER
    return f"{_options(max(smaller, key=lambda each: expected_rate(each, device)))} should fit"


def expected_rate(design: Design, device: str) -> float:
    """Samples per second that the core should reach, erring on the low side."""
    pace = timing(design)
    clocks: float = pace.clocks_per_sample
    if isinstance(design.update, int):
        clocks += pace.tlast_clocks / design.update
    clocks /= design.samples_per_symbol
    return 1e6 * core_of(design).clock_mhz(design) * device_named(device).speed / clocks


_SMALLER = "use fewer taps, inputs or bits, or a larger device"


def _exact_variants(design: Design) -> Iterator[Design]:
    # For each number of rows, more than the fewest lanes would only add padding.
    lanes = sorted({-(-design.fan_in // rows) for rows in range(1, design.fan_in + 1)})
    for architecture in ARCHITECTURES.values():
        for count in lanes if architecture.has_lanes else [1]:
            with suppress(InputError):
                variant = replace(design, arch=architecture.name, lanes=count)
                if not (architecture.learns_late and variant.update_delay):
                    yield variant


def _fits(design: Design, device: str) -> bool:
    cost, capacity = estimate(design, device), device_named(device).capacity
    padded = cost._replace(
        luts=round(cost.luts / _FULLEST), flip_flops=round(cost.flip_flops / _FULLEST)
    )
    return capacity is None or not padded.beyond(capacity)


def _size(design: Design, device: str) -> float:
    return estimate(design, device).price


def _options(design: Design) -> str:
    return f"--arch {design.arch}" + f" --lanes {design.lanes}" * design.architecture.has_lanes


def _rounded(value: float) -> str:
    return f"{float(f'{value:.2g}'):,.0f}"
