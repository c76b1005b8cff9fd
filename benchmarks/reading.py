"""Reading ten million synthetic words, and a long capture, beside other readers of the same files.

    python benchmarks/reading.py

Each reader has a process of its own, so its time includes Python's start.
"""

import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

measure_program = runpy.run_path(str(Path(__file__).with_name("commands.py")))["measure_program"]

WORDS = 10_000_000
WRITE = f"""
import numpy as np
words = np.random.default_rng(0).integers(-12000, 12000, {WORDS}).astype("<i2")
words.tofile("x.pcm")
cells = [f"{{word:04X}}" for word in words.view("<u2").tolist()]
open("x.mem", "w").write("\\n".join(cells))
open("x.txt", "w").writelines(f"{{word:016b}}\\n" for word in words.view("<u2").tolist())
open("x.coe", "w").write("radix=16;\\ncoefdata=\\n" + ",\\n".join(cells) + ";")
entries = "".join(f"{{n}} : {{cell}};\\n" for n, cell in enumerate(cells))
head = "WIDTH=16;DEPTH={WORDS};ADDRESS_RADIX=UNS;\\nCONTENT BEGIN\\n"
open("x.mif", "w").write(f"{{head}}{{entries}}END;")
"""
OURS = """
from adaline.data import Reading, load
assert sum(len(d) for _, d in load("{}", reading=Reading(raw={!r})).blocks()) == {}
"""
LOADTXT = "import numpy; numpy.loadtxt('{}', int, converters=lambda word: int(word, {}))"
PEERS = {"x.mem": LOADTXT.format("x.mem", 16), "x.txt": LOADTXT.format("x.txt", 2)}
SAMPLES = 50_000_000
CAPTURES = {"x.cf32": "<f4", "x.cs16": "<i2", "x.sigmf-data": "<f4"}
WRITE_CAPTURES = f"""
import numpy as np, sigmf
parts = np.random.default_rng(0).integers(-12000, 12000, 2 * {SAMPLES}, "<i2")
for name, dtype in {CAPTURES}.items():
    parts.astype(dtype).tofile(name)
sigmf.SigMFFile(global_info={{sigmf.DATATYPE_KEY: "cf32_le"}}).tofile("x.sigmf-meta")
"""
FROMFILE = "import numpy; numpy.fromfile('{}', '{}').astype(float).view(complex)"


def captures():
    print("\n| Capture | Seconds | MB | `numpy.fromfile`, seconds | MB |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-c", WRITE_CAPTURES], cwd=folder, check=True)
        for name, dtype in CAPTURES.items():
            programs = OURS.format(name, None, SAMPLES), FROMFILE.format(name, dtype)
            costs = (measure_program(["-c", program], folder) for program in programs)
            print(f"| `{name}` |" + "".join(f" {s:.1f} | {mb:.0f} |" for s, _, mb in costs))


def words():
    print("| File | Seconds | MB | Speed over `numpy.loadtxt` |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-c", WRITE], cwd=folder, check=True)
        for name in "x.mem", "x.txt", "x.coe", "x.mif", "x.pcm":
            seconds, _, megabytes = measure_program(
                ["-c", OURS.format(name, "int16", WORDS)], folder
            )
            ratio = ""
            if name in PEERS:
                ratio = f"{measure_program(['-c', PEERS[name]], folder)[0] / seconds:.1f}×"
            print(f"| `{name}` | {seconds:.1f} | {megabytes:.0f} | {ratio} |")


if __name__ == "__main__":
    words()
    captures()
