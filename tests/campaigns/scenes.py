"""Each conformance case with a scene, whole, in both languages: `python -m tests.campaigns.scenes`.

`make test-all` plays only the opening of those that are slow to simulate.
"""

import sys
from itertools import product

from adaline_sim import scenes
from tests.campaigns.conformance import check_design
from tests.sim.test_conformance import CASES, case


def play_scenes() -> int:
    """Print each verdict, and return how many runs failed."""
    failures = 0
    for name, (architectures, _) in CASES.items():
        for arch, simulator in product(architectures, ("icarus", "ghdl")):
            design = case(name, arch)
            if length := scenes.length(design):
                verdict = check_design(design, simulator, samples=400 + length * 4 // 3)
                print(f"{name}, {arch}: {verdict}", flush=True)
                failures += not verdict.passed
    return failures


if __name__ == "__main__":
    sys.exit(bool(play_scenes()))
