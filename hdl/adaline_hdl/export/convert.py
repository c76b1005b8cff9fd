"""A design's core as MyHDL, Verilog or VHDL text. The same design always gives the same bytes."""

import re
import tempfile
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import myhdl

from adaline.design import Design
from adaline_hdl.cores import build
from adaline_hdl.export.names import check_name
from adaline_hdl.export.preamble import preamble
from adaline_hdl.netlist.circuit import BLOCK_RAM_DEPTH, Circuit, loaded

_DECLARATION = re.compile(r"(?m)^(?:reg|wire) .*?(\w+)(?: \[0:\d+-1\])?;$")
_LINT_WAIVERS = """
// Operands are extended implicitly, and padding and overflow bits are dropped on purpose.
/* verilator lint_save */
/* verilator lint_off WIDTH */
/* verilator lint_off UNUSED */
{}
/* verilator lint_restore */
"""


def myhdl_source(design: Design) -> str:
    """The plain MyHDL that `verilog` and `vhdl` convert."""
    circuit, timing = build(design)
    # It comes first, or Python would take a name such as `encoding` for the file's own encoding.
    usage = """The MyHDL source of the core. core(**port_signals()) makes an instance.

A bare string in a process is a comment that MyHDL carries into the Verilog.
"""
    return f'"""{usage}"""\n\n' + _with_preamble("#", preamble(design, timing), circuit.source())


def verilog(design: Design) -> str:
    circuit, timing = build(design)
    text = _converted(circuit, design.name, myhdl.toVerilog, no_testbench=True)[".v"]
    # MyHDL lists each word that a process reads, in hash order. Icarus is slow to compile that.
    text = re.sub(r"(?m)^always @\((?!posedge).*\)(?= begin)", "always @*", text)
    text = _declared_in_order(text, circuit)
    for words in circuit.duplicates:
        text = re.sub(rf"(?m)^(?=always .* update_{words.name}$)", "(* keep *) ", text)
    for memory in circuit.memories:
        style = ', ram_style = "block"' if memory.count >= BLOCK_RAM_DEPTH else ""
        declaration = rf"(?m)^(?=reg .* {memory.name} \[)"
        text = re.sub(declaration, f"(* no_rw_check{style} *) ", text)
    return _with_preamble("//", preamble(design, timing), _tidied(_LINT_WAIVERS.format(text)))


def vhdl(design: Design) -> str:
    """VHDL-2008, in one file with its own copy of MyHDL's support package."""
    circuit, timing = build(design)
    files = _converted(circuit, design.name, myhdl.toVHDL, std_logic_ports=True)
    text = re.sub(r"pck_myhdl_\d+", f"{design.name}_support", files["package"] + files[".vhd"])
    text = re.sub(r"(?m)(?<=: process )\((?!clk\)).*\)(?= is$)", "(all)", text)
    # MyHDL converts an unused port into a signal that it never declares.
    if "signal s_axis_tuser_num" not in text:
        text = re.sub(r"(?m)^s_axis_tuser_num <= .*\n", "", text)
    return _with_preamble("--", preamble(design, timing), _tidied(text))


def _converted(circuit: Circuit, name: str, converter: Any, **settings: bool) -> dict[str, str]:
    check_name(name, circuit.names())
    module = loaded(circuit.source())
    # MyHDL inspects the whole call stack twice for each process, and a new thread's is short.
    with ThreadPoolExecutor(1) as thread:
        instance = thread.submit(module.core, **module.port_signals()).result()
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        # A core has all its ports whether or not its design needs them.
        warnings.filterwarnings("ignore", "Port is not used")
        for setting, value in {"name": name, "directory": folder, **settings}.items():
            setattr(converter, setting, value)
        converter.no_myhdl_header = True
        converter(instance)
        return {
            path.suffix if path.stem == name else "package": path.read_text()
            for path in Path(folder).iterdir()
        }


def _declared_in_order(verilog: str, circuit: Circuit) -> str:
    """MyHDL sorts the signals by name. List them as the data flows instead, with their formats."""
    found = {
        match[1]: match for match in _DECLARATION.finditer(verilog) if match[1] in circuit.signals
    }
    start, end = min(m.start() for m in found.values()), max(m.end() for m in found.values())
    signals = (words for words in circuit.signals.values() if words.name in found)
    declared = "\n".join(found[words.name][0] + words.remark("//") for words in signals)
    return verilog[:start] + declared + verilog[end:]


def _tidied(text: str) -> str:
    return re.sub(
        r"\n{3,}", "\n\n", re.sub(r"(?m) +$|(?<=\.\n)\n+(?=assign|// .*\nassign)", "", text)
    )


def _with_preamble(mark: str, lines: list[str], text: str) -> str:
    comment = "".join(f"{mark} {line}".rstrip() + "\n" for line in lines)
    return f"{comment}\n{text.strip()}\n"
