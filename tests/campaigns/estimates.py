"""Estimates of size against Yosys, on small random designs of the kinds that the commands make.

python -m tests.campaigns.estimates [--designs N] [--seed N]
"""

import argparse
import random
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from adaline.design import Design
from adaline.errors import InputError
from adaline.options import Options, blank_design
from adaline.spec.resources import Resources
from adaline_hdl.cost import estimate
from adaline_hdl.export.convert import verilog
from adaline_hdl.fpga.synthesis import synthesise
from tests.campaigns.random_designs import with_random_weights

TOLERANCE = 0.2
_ARCHITECTURES = ("direct", "folded", "pipelined", "folded", "direct", "pipelined", "lookahead")
_DEVICES = ("ecp5-85k", "ecp5-85k", "ice40-up5k", "ecp5-85k")
_RULES = (*("lms", "nlms") * 4, "lms", "sign-error", "sign-data", "sign-sign", "two-path")


def random_case(seed: int) -> tuple[Design, str]:
    """Successive seeds take the architectures and the devices in turn."""
    draw = random.Random(f"estimates {seed}")
    arch = _ARCHITECTURES[seed % len(_ARCHITECTURES)]
    while True:
        with suppress(InputError):
            design = blank_design(Options(arch=arch, **_shape(draw, arch), **_learning(draw)))
            if design.frozen or draw.random() < 0.5:
                design = with_random_weights(design, seed)
            return design, _DEVICES[seed % len(_DEVICES)]


def _shape(draw: random.Random, arch: str) -> dict[str, Any]:
    size = draw.randint(2, 8)
    taps, lanes = size, 1
    if arch == "folded":
        taps, lanes = round(2 ** draw.uniform(2, 10)), draw.choice([1, 1, 1, 2, 3, 4])
    modem = {"taps": min(-(-taps // 2), 32), "is_complex": True}
    equalizer = modem | {"constellation": draw.choice(["qpsk", "8psk", "16qam"])}
    shapes = [
        *[{"taps": taps}] * 4,
        {"inputs": size},
        {"inputs": size // 2 + 1, "outputs": draw.randint(1, 3)},
        modem,
        equalizer | {"blind": draw.random() < 0.4},
    ]
    return {"lanes": lanes, **draw.choice(shapes)}


def _learning(draw: random.Random) -> dict[str, Any]:
    options: dict[str, Any] = {"rule": draw.choice(_RULES)}
    data, weight = draw.randint(8, 16), draw.randint(18, 32)
    formats = {"input_format": f"Q3.{data - 3}", "output_format": f"Q3.{data - 3}"}
    for share, choice in [
        (0.4, formats | {"weight_format": f"Q3.{weight - 3}"}),
        (0.25, {"registers": True}),
        (0.15, {"shrink_bits": draw.randint(1, 3)}),
        (0.15, {"step": draw.uniform(0.002, 0.02)}),
        (0.15, {"leak": 2.0**-12}),
        (0.1, {"update": "batch"}),
        (0.2, {"rounding": draw.choice(["half-up", "truncate"])}),
        (0.1, {"overflow": "wrap"}),
        (0.05, {"frozen": True}),
    ]:
        options |= choice if draw.random() < share else {}
    return options


def counted_by_yosys(design: Design, device: str) -> Resources:
    with tempfile.TemporaryDirectory() as folder:
        core = Path(folder, "core.v")
        core.write_text(verilog(design))
        made = synthesise(core, design, device, route=False)
    return Resources(made.luts, made.flip_flops, made.multipliers, made.block_rams)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--designs", type=int, default=20)
    parser.add_argument("--seed", type=int, default=2000, help="the costs were fitted below 2000")
    arguments = parser.parse_args()
    near = 0
    print("Estimated / by Yosys: LUTs, flip-flops, multipliers, block RAMs")
    for seed in range(arguments.seed, arguments.seed + arguments.designs):
        design, device = random_case(seed)
        pairs = list(zip(estimate(design, device), counted_by_yosys(design, device), strict=True))
        is_near = all(abs(guess - real) <= TOLERANCE * real for guess, real in pairs)
        near += is_near
        counts = "".join(f"{f'{guess}/{real}':>12}" for guess, real in pairs)
        about = f"{seed} {device:10} {design.arch:9} {design.rule:10}"
        print(about, counts, "" if is_near else "too far", flush=True)
    print(f"{near} of {arguments.designs} designs have all four within {TOLERANCE:.0%}.")
    return near < arguments.designs


if __name__ == "__main__":
    sys.exit(main())
