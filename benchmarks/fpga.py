"""The benchmark cores on an ECP5-85k: simulated under random stalls, then placed and routed.

python benchmarks/fpga.py [core ...]
"""

import statistics
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from joblib import Parallel, delayed

from adaline.design import Design
from adaline.formats import Precision
from adaline_hdl.fpga.synthesis import Synthesis, synthesise
from adaline_sim import simulate
from adaline_sim.package import generate

SEEDS = (1, 2, 3)
SPEED_GRADE = 8  # at which the public cores were timed
FILTER = Design(taps=16, bias=False, step=2**-5, precision=Precision("Q1.15", "Q2.30", "Q1.15", 18))
COMPLEX = replace(
    FILTER, taps=7, arch="pipelined", is_complex=True, precision=Precision(coefficient_bits=17)
)
EQUALIZER = replace(
    COMPLEX,
    constellation="16qam",
    step=2**-7,
    tracking_halvings=2,
    precision=Precision("Q3.13", "Q3.29", "Q3.13", 17),
)

# Each core, and the best public core of its kind in the same flow, in M samples/s.
CORES = {
    "lookahead": (replace(FILTER, arch="lookahead"), 39.1),
    "lookahead-large-step": (replace(FILTER, arch="lookahead", step=2**-2), 39.1),
    "pipelined": (replace(FILTER, arch="pipelined"), 98.5),
    "pipelined-2": (replace(FILTER, arch="pipelined", samples_per_clock=2), 98.5),
    "pipelined-4": (replace(FILTER, arch="pipelined", samples_per_clock=4), 98.5),
    "pipelined-vector": (replace(FILTER, arch="pipelined", inputs=16, taps=0, bias=True), 93.1),
    "direct": (FILTER, 39.1),
    "folded-64": (replace(FILTER, arch="folded", taps=64), None),
    "complex": (COMPLEX, 96.9),
    "16qam": (EQUALIZER, 96.9),
    "16qam-blind": (replace(EQUALIZER, blind=True, blind_halvings=3), None),
}


def measure(name: str) -> str:
    design, peer = CORES[name]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        generate(design, folder)
        verdict = simulate(folder).require()
        place = delayed(synthesise)
        runs: list[Synthesis] = Parallel(n_jobs=-1, prefer="threads")(
            place(folder / "adaline_core.v", design, "ecp5-85k", seed, speed_grade=SPEED_GRADE)
            for seed in SEEDS
        )
    rates = [run.samples_per_second / 1e6 for run in runs]
    median = statistics.median(rates)
    typical = runs[rates.index(median)]
    cells = [
        name,
        f"{median:.1f} ({min(rates):.1f} to {max(rates):.1f})",
        f"{median / peer:.2f}" if peer else "",
        typical.luts,
        typical.flip_flops,
        typical.multipliers,
        typical.block_rams,
        f"{verdict.mismatches} in {verdict.samples}",
        typical.critical_path,
    ]
    return "| " + " | ".join(map(str, cells)) + " |"


if __name__ == "__main__":
    print("| Core | M samples/s | × peer | LUT4 | FF | Mult. | RAM | Mismatches | Critical path |")
    print("|---" * 9 + "|")
    for core in sys.argv[1:] or CORES:
        print(measure(core), flush=True)
