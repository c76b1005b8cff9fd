"""Each simulator's build: from a core to a command that plays vectors from its standard input."""

import hashlib
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from adaline import design_file
from adaline.design import Design
from adaline_sim import tools
from adaline_sim.bench import UNROLL_OPTIONS, testbench
from adaline_sim.rendering import render

WAVES = "waves.vcd"
_KEPT_BUILDS = 32
_ARRAY = re.compile(r"^\s*(?:reg|wire)\b[^;=\n]*?(\w+)\s*\[0:(\d+)-1\];", re.MULTILINE)


@dataclass(frozen=True)
class Job:
    design: Design
    sources: Sequence[Path]  # the core, or a netlist and its cell models
    folder: Path  # empty, and removed afterwards
    netlist: bool = False
    waves: bool = False


@dataclass(frozen=True)
class Program:
    command: Sequence[str]
    text: bool  # whether it reads hex text, or the same bytes raw
    env: Mapping[str, str] | None = None


def icarus(job: Job) -> Program:
    vpi, env = cocotb_launch("adaline_sim.cocotb_bench", f"{job.design.name}_tb")
    # Vendors' cell models use SystemVerilog; a core must do without.
    standard = "-g2012" if job.netlist else "-g2005"
    command = ["iverilog", standard, "-o", "bench.vvp", *_verilog_arguments(job)]
    tools.run("icarus", [*command, *["-DCOCOTB"] * bool(vpi)], job.folder)
    return Program(["vvp", "-n", *vpi, "bench.vvp", "+vectors=/dev/stdin"], text=False, env=env)


def cocotb_launch(module: str, top: str) -> tuple[list[str], dict[str, str]]:
    """vvp's options and environment for a cocotb test module.

    There are no options where Python lacks its shared library, without which cocotb can't load.
    """
    import find_libpython
    from cocotb_tools import config

    env = {k: v for k, v in os.environ.items() if not k.startswith(("COCOTB_", "GPI_", "PYGPI_"))}
    libpython = find_libpython.find_libpython()
    if libpython is None:
        return [], env
    return ["-m", config.lib_entry("vpi", "icarus")], env | {
        "GPI_USERS": f"{libpython};{config.pygpi_entry_point()}",
        "PYGPI_PYTHON_BIN": sys.executable,
        "PYTHONPATH": os.pathsep.join(sys.path),
        "COCOTB_TEST_MODULES": module,
        "COCOTB_TOPLEVEL": top,
        "COCOTB_REWRITE_ASSERTION_FILES": "",
        "TOPLEVEL_LANG": "verilog",
    }


def verilator(job: Job) -> Program:
    # Verilator has no X, so registers start from random values instead.
    options = ["--binary", "-Wno-fatal", "-Wno-lint", "-Wno-style", "--x-initial", "unique"]
    options += [*UNROLL_OPTIONS, "-o", "bench"]
    options += ["--trace", "--trace-max-array", "65536"] * job.waves
    options += _verilog_arguments(job)
    toolchain = f"{tools.version('verilator')} {job.waves}"
    sources = [path.read_bytes() for path in sorted(job.folder.iterdir())]
    program = _Cached(toolchain, " ".join(options), *sources)
    if not program.fetch(job.folder / "bench"):
        _build_with_verilator(job, options, toolchain)
        program.keep(job.folder / "bench")
    randomly = ["+verilator+rand+reset+2", "+verilator+seed+1"]
    return Program(["./bench", "+vectors=/dev/stdin", *randomly], text=False)


def _build_with_verilator(job: Job, options: list[str], toolchain: str) -> None:
    """Verilator's own library takes longer to compile than most cores, so it is kept too."""
    # make can't work in a path with spaces.
    parent = job.folder if len(str(job.folder.resolve()).split()) == 1 else "/tmp"
    with tempfile.TemporaryDirectory(dir=parent) as name:
        objects = Path(name)
        library = {
            part: _Cached(toolchain, part)
            for part in (f"verilated{end}.o" for end in ("", "_timing", "_threads", "_vcd_c"))
        }
        make = ["OPT_FAST=-O1", "OPT_GLOBAL=-O2"]
        make += [f"--old-file={part}" for part in library if library[part].fetch(objects / part)]
        command = ["verilator", *options, "--Mdir", name, "-MAKEFLAGS", " ".join(make)]
        tools.run("verilator", command, job.folder)
        shutil.move(objects / "bench", job.folder / "bench")
        for part, cached in library.items():
            cached.keep(objects / part)


def ghdl(job: Job) -> Program:
    top = f"{job.design.name}_tb"
    (job.folder / "bench.vhd").write_text(testbench(job.design, ".vhd"), encoding="utf-8")
    tools.run("ghdl", ["ghdl", "-a", "--std=08", *_copied(job), "bench.vhd"], job.folder)
    command = ["ghdl", "--elab-run", "--std=08", top, "-gvectors=/dev/stdin"]
    command += ["--ieee-asserts=disable", "--max-stack-alloc=0", "--unbuffered"]
    return Program(command + [f"--vcd={WAVES}"] * job.waves, text=True)


def myhdl(job: Job) -> Program:
    (job.folder / "design.toml").write_text(design_file.dumps(job.design), encoding="utf-8")
    command = [sys.executable, "-u", "-m", "adaline_sim.myhdl_bench", "design.toml"]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return Program(command + [WAVES] * job.waves, text=False, env=env)


BUILDERS: dict[str, Callable[[Job], Program]] = {
    build.__name__: build for build in (icarus, verilator, ghdl, myhdl)
}


def _verilog_arguments(job: Job) -> list[str]:
    """Write the bench beside copies of the sources, and name them all as both compilers expect."""
    bench = testbench(job.design, ".v")
    if job.waves:
        # Icarus dumps an array only if each word is named.
        arrays = _ARRAY.findall(job.sources[0].read_text(encoding="utf-8", errors="replace"))
        waves = render("waves.v", path=WAVES, arrays=[] if job.netlist else arrays)
        bench = bench.replace("\nendmodule", f"\n{waves}endmodule")
    (job.folder / "bench.v").write_text(bench, encoding="utf-8")
    return ["-DBINARY", *["-DNETLIST"] * job.netlist, "bench.v", *_copied(job)]


def _copied(job: Job) -> list[str]:
    """Copies keep spaces and accents from the tools, and make a build depend on content alone."""
    names: list[str] = []
    for source in job.sources:
        name = re.sub(r"[^A-Za-z0-9_.]", "_", source.name)
        names.append(f"{len(names)}_{name}" if (job.folder / name).exists() else name)
        shutil.copyfile(source, job.folder / names[-1])
    return names


class _Cached:
    """One built file in the user's cache, named after all that it was built from.

    A cache that can't be read or written only costs time.
    """

    def __init__(self, *ingredients: str | bytes) -> None:
        digest = hashlib.sha256(repr(ingredients).encode()).hexdigest()
        self._path = platformdirs.user_cache_path("adaline-hdl") / "verilator" / digest

    def fetch(self, destination: Path) -> bool:
        try:
            shutil.copy(self._path, destination)
        except OSError:
            return False
        with suppress(OSError):
            os.utime(self._path)
        return True

    def keep(self, built: Path) -> None:
        folder = self._path.parent
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
                Path(shutil.copy(built, draft)).replace(self._path)
            for old in sorted(folder.iterdir(), key=os.path.getmtime)[:-_KEPT_BUILDS]:
                old.unlink()
