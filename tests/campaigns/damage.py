"""Damage files for the parsers that are this project's own: each must give a result or one line.

python -m tests.campaigns.damage [FILES FOR EACH READER]
"""

import json
import random
import re
import resource
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

from adaline.data import Reading, Signals, load
from adaline.data.writing import signal_writer
from adaline.errors import InputError
from tests.model.data.word_files import SAVINGS, hexes, ila, lines, signals

MOST_SECONDS, MOST_BYTES = 2, 1 << 30
X, D = signals(16, 120)
Z = X + 1j * D
PIECES = [
    *b"@ : ; , = [ ] .. /* */ // -- % # _ - 0x 0b x z ' \" { } ? . e END NaN".split(),
    *(
        b"\n",
        b"\r",
        b" ",
        b"\t",
        b"\0",
        b"\xff",
        "é٣²".encode(),
        b"9" * 30,
        b"99999999",
        b"@FFFFFFFF",
    ),
]
OPTIONS = [{}] * 6 + [{"radix": "hex"}, {"word_bits": [12]}, {"channels": 2}, {"iq": True}]
ARFF = (
    "% synthetic\n@relation r\n@attribute 'a b' real\n@attribute who string\n"
    "@attribute c {no,'y s'}\n@data\n"
)
SIGMF = {
    "global": {"core:datatype": "ci16_le", "core:sample_rate": 8000, "core:trailing_bytes": 4},
    "captures": [{"core:sample_start": start, "core:header_bytes": 8} for start in (0, 20)],
}


def saved(*names):
    return [(name, SAVINGS[name](X, 16)) for name in names]


# For each reader, the files that are damaged in turn.
WHOLE = {
    "$readmem": saved("hex.mem", "prefixed.hex", "addressed.mem", "bits.txt", "hex.txt"),
    "coe": [
        *saved("hex.coe", "bits.coe"),
        ("fir.coe", f"radix=10;\ncoefficient_width=16;\ncoefdata={lines(X, '{word},')};"),
    ],
    "mif": [
        *saved("hex.mif", "dec.mif", "uns.mif"),
        ("ranges.mif", "WIDTH=8;DEPTH=256;\nCONTENT BEGIN % a %\n[0..7F]:1 FE;\n80:3 4;\nEND;"),
    ],
    "ILA": [
        (
            "ila.csv",
            ila(
                x=("[15:0]", "HEX", hexes(X, 16)),
                tvalid=("", "HEX", (X % 3 > 0) * 1),
                count=("[7:0]", "UNSIGNED", range(len(X))),
                d=("[15:0]", "SIGNED", D),
            ),
        )
    ],
    "word columns": [
        *saved("headed.csv", "timed.csv"),
        ("pairs.txt", lines(map(" ".join, zip(hexes(X, 16), hexes(D, 16), strict=True)))),
    ],
    "ARFF": [
        ("dense.arff", ARFF + "".join(f"{x},'p\\'{x}',{['no', repr('y s')][x % 2]}\n" for x in X)),
        (
            "sparse.arff",
            ARFF + "".join(f"{{0 {x}{', 2 ' + repr('y s') if x % 2 else ''}}}\n" for x in X),
        ),
    ],
    "raw": [(f"{kind}.pcm", X.astype(kind).tobytes()) for kind in ("int16", "float32", "uint8")],
    "I/Q samples": [("a.cf32", Z.astype("c8").tobytes()), ("a.cu8", X.astype("u1").tobytes())],
    "complex text": [
        ("numpy.txt", lines(Z, " {word}")),
        (
            "matlab.txt",
            lines(f"  {x} + {abs(d)}i   {d}.5 - 1e-3i" for x, d in zip(X, D, strict=True)),
        ),
        ("excel.csv", "z\ni\n-i\n" + lines(f"{x},5{d:+},25i" for x, d in zip(X, D, strict=True))),
        ("cpp.txt", lines(f"({x},{d})" for x, d in zip(X, D, strict=True))),
    ],
    "I/Q columns": [
        (
            "named.csv",
            "t,rx_i,rx_q,tx\n" + lines(f"{n},{z.real},{z.imag},{z}" for n, z in enumerate(Z)),
        ),
        ("hex.csv", "I,Q\n" + lines(map(",".join, zip(hexes(X, 16), hexes(D, 16), strict=True)))),
    ],
    "SigMF": [("a.sigmf-meta", json.dumps(SIGMF))],
}


def damaged(content, rng):
    content = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(rng.choice([1, 1, 2, 5])):
        # Most of a format's syntax is at its start.
        at = rng.randrange(min(len(content), rng.choice([150, 10**6])) + 1)
        span = slice(at, at + rng.choice([0, 1, 1, 4, 40, 10**6]))
        how = rng.randrange(5)
        if how == 0:
            content[span] = b""
        elif how == 1:
            content[span] = rng.randbytes(rng.choice([1, 3, 50]))
        elif how == 2:
            content[at:at] = content[span][:200] * rng.choice([1, 30])
        elif how == 3 and (number := re.compile(rb"\d+").search(content, at)):
            content[number.start() : number.end()] = b"%d" % rng.choice([0, 1, 65, 10**7, 10**12])
        else:
            content[at : at + rng.randrange(2)] = rng.choice(PIECES)
    return content


def outcome(path, reading):
    """Read all of the file, and write results in its form."""
    try:
        task = load(path, signal=path.suffix != ".arff", reading=reading)
        if isinstance(task, Signals):
            with signal_writer(path.with_stem("output"), task.wanted, 2) as write:
                write(task.read(0, 2)[1])
            assert all(np.isfinite(x).all() for x, _ in task.blocks())
    except InputError as error:
        assert str(error).isprintable() and len(str(error)) < 1000, repr(error)
        return "refused"
    return "read"


def campaign(reader, count, folder):
    """How many files were read and refused, and the most seconds that one took."""
    outcomes, slowest = Counter(), 0.0
    Path(folder, "a.sigmf-data").write_bytes(X.astype("<i2").tobytes())
    for number in range(count):
        rng = random.Random(f"{reader} {number}")
        name, content = rng.choice(WHOLE[reader])
        path = Path(folder, name)
        path.write_bytes(damaged(content, rng))
        options = rng.choice(OPTIONS)
        reading = Reading(raw=path.stem if reader == "raw" else None, **options)
        start = time.perf_counter()
        try:
            with warnings.catch_warnings(action="error"):
                outcomes[outcome(path, reading)] += 1
        except Exception as error:
            error.add_note(f"{reader} {number}, {reading}: {path.read_bytes()[:400]}")
            raise
        slowest = max(slowest, time.perf_counter() - start)
    return outcomes, slowest


def main(count=10_000):
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        for reader in WHOLE:
            outcomes, slowest = campaign(reader, int(count), folder)
            passed &= slowest < MOST_SECONDS
            print(f"{reader}: {dict(outcomes)}; the slowest took {slowest:.2f} s", flush=True)
    return not passed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
