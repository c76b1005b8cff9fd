"""`adaline train --taps 1` on synthetic four-antenna scenes: how deep is the interferer's null?"""

import argparse
import contextlib
import io
import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from adaline_cli.main import execute
from tests.model.complex_scenes import array_scene, null_db

AIM_DB = 30


def attempt(seed):
    """The null of the fixed-point weights, and the verdict."""
    x, symbols, *steering = array_scene(seed)
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()) as out:
        data, desired, design = (str(Path(folder, name)) for name in ("x.npy", "d.npy", "d.toml"))
        np.save(data, x)
        np.save(desired, symbols)
        execute(["train", data, "--desired", desired, "--taps", "1", "-o", design, "--json"])
    result = json.loads(out.getvalue())
    weights = np.array(result["coefficients"][0]) @ [1, 1j]
    return null_db(weights, *steering), result["verdict"]["status"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1000)
    arguments = parser.parse_args()
    nulls, statuses = zip(
        *(attempt(arguments.seed + n) for n in range(arguments.scenes)), strict=True
    )
    deep = sum(null >= AIM_DB for null in nulls)
    print(f"{deep} of {len(nulls)} nulls reach {AIM_DB} dB, and {statuses.count('good')} are good.")
    print(f"The median is {np.median(nulls):.1f} dB, and the shallowest {min(nulls):.1f} dB.")
    return int(deep < len(nulls))


if __name__ == "__main__":
    sys.exit(main())
