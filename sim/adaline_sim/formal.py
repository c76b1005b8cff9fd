"""Proofs about Verilog, by Yosys and the model checker in its ABC."""

import re
import tempfile
from pathlib import Path

from adaline_hdl.fpga.tools import run_yosys

_ALWAYS_LOW = re.compile(rb"aig \d+ \d+ 0 1 0\n0\n")  # no register, no gate, one output: 0
_OUTCOMES = {"snl_UNSAT": True, "snl_SAT": False}


def never_wrong(verilog: str, top: str, from_zero: bool = False, seconds: int = 300) -> bool | None:
    """Whether the output `wrong` of module `top` stays low for ever. None if undecided in time.

    Inputs are free. So is each register without a starting value, unless `from_zero`.
    """
    script = [
        "read_verilog proof.v",
        f"prep -flatten -top {top}",
        "delete -output o:* o:wrong %d",
        "memory_map",
        *["setundef -zero -init"] * from_zero,
        "opt -keepdc -full",
        "techmap",
        "dffunmap",
        "setundef -anyseq",
        "aigmap",
        "opt_clean",
        "write_aiger -zinit proof.aig",
        # Yosys has no command that only runs ABC, so ABC is given a gate to map on the side.
        "design -reset",
        "read_verilog gate.v",
        "simplemap",
        "abc -script proof.abc",
    ]
    # Registers that induction shows to be equal are merged first, which often settles it.
    checker = [
        "write_blif gate.blif",
        "read_aiger proof.aig",
        "scorr; dc2; scorr -F 2",
        "write_aiger merged.aig",
        "addflop",  # pdr refuses a circuit that has no register left
        f"pdr -T {seconds}",
        "write_status outcome",
        "read_blif gate.blif; strash; map",
    ]
    with tempfile.TemporaryDirectory(prefix="adaline-") as name:
        folder = Path(name)
        (folder / "proof.v").write_text(verilog)
        (folder / "gate.v").write_text(
            "module gate (input a, b, output y); assign y = a & b; endmodule"
        )
        (folder / "proof.abc").write_text("\n".join(checker) + "\n")
        run_yosys(folder, "; ".join(script))
        if _ALWAYS_LOW.match((folder / "merged.aig").read_bytes()):
            return True
        return _OUTCOMES.get((folder / "outcome").read_text().split()[0])
