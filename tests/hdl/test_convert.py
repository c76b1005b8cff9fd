import os
import re
import subprocess
import sys
from dataclasses import replace

import pytest

from adaline.design import Design
from adaline.errors import InputError
from adaline.formats import Precision
from adaline.spec.architectures import ARCHITECTURES
from adaline_hdl.cores import timing
from adaline_hdl.export.convert import verilog, vhdl
from tests.campaigns.random_designs import random_design, random_modem

FILTER = Design(taps=16, bias=False, precision=Precision())
ODD = Precision("Q2.9", "Q3.17", "Q3.8", coefficient_bits=13, overflow="wrap")
VARIED = [
    *(replace(FILTER, arch=arch) for arch in ARCHITECTURES),
    replace(FILTER, taps=128, rule="nlms", step=0.5),
    Design(inputs=4, outputs=3, step=0.03, shrink_bits=3, registers=True, precision=ODD),
    Design(inputs=2, rule="madaline-1", units=(3,), arch="folded", lanes=2, precision=ODD),
    Design(inputs=16, update="batch", arch="pipelined", precision=Precision("bipolar")),
    random_modem(4, rule="lms", constellation="16qam", blind=True, feedback_taps=2),
]

EXPORT_ALL = """
from adaline import Design, Precision
from adaline.spec.architectures import ARCHITECTURES
from adaline_hdl.export.convert import verilog, vhdl
for arch in ARCHITECTURES:
    design = Design(taps=5, inputs=2, arch=arch, registers=True, precision=Precision())
    print(verilog(design), vhdl(design))
"""


@pytest.mark.long
def test_the_same_design_gives_the_same_bytes_in_any_process():
    def export(seed):
        env = {**os.environ, "PYTHONHASHSEED": seed}
        return subprocess.check_output([sys.executable, "-c", EXPORT_ALL], env=env)

    assert export("1") == export("2")


def test_earlier_conversions_leave_no_trace():
    first = verilog(FILTER)
    vhdl(VARIED[-1])
    verilog(VARIED[-2])
    assert verilog(FILTER) == first


def lint(folder, text):
    (folder / "adaline_core.v").write_text(text)
    command = ["verilator", "--lint-only", "-Wall", "adaline_core.v"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.needs("verilator")
@pytest.mark.parametrize("design", VARIED, ids=lambda design: f"{design.arch}-{design.rule}")
def test_lint_is_clean_and_its_waivers_hide_only_widths_and_spare_bits(design, tmp_path):
    text = verilog(design)
    clean = lint(tmp_path, text)
    assert clean.returncode == 0, clean.stderr
    unwaived = lint(tmp_path, re.sub(r"/\* verilator .*", "", text)).stderr
    warnings = [line for line in unwaived.splitlines() if line.startswith("%Warning")]
    assert warnings
    assert [w for w in warnings if not re.search("WIDTH|Bits of signal are not used", w)] == []


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_the_header_states_ports_fields_and_timing(arch):
    design = replace(FILTER, arch=arch)
    header, stated = verilog(design).partition("\nmodule")[0], timing(design)
    assert re.search(rf"Latency +{stated.latency} clocks", header)
    assert re.search(rf"Clocks per sample +{stated.clocks_per_sample}\b", header)
    assert re.search(r"s_axis_tdata +31:16 +target +Q1\.15", header)
    assert re.search(r"m_axis_tdata +output +40 ", header)


def test_users_names_stay_inside_the_header_comment():
    hostile = ("a\nmodule x;", "*/ `define X", "synthesis translate_off", "é\\")
    plain = Design(inputs=4, precision=Precision())
    for export, mark in (verilog, "//"), (vhdl, "--"):
        added = set(export(replace(plain, features=hostile)).splitlines())
        added -= set(export(plain).splitlines())
        assert len(added) == len(hostile) + 1
        assert all(line.startswith(mark) and line.isascii() for line in added)
        assert not re.search(r"\*/|`|synthesis", "".join(added))


@pytest.mark.parametrize("name", ["module", "Signal", "2fast", "a b", "a__b", "x_", "weight", ""])
def test_a_name_that_some_tool_would_reject_is_refused(name):
    with pytest.raises(InputError, match=r"can't name a module|keyword"):
        verilog(replace(FILTER, name=name))


def test_a_bus_wider_than_python_will_print_as_a_number():
    assert "input [16015:0] s_axis_tdata;" in verilog(Design(inputs=1000, precision=Precision()))


@pytest.mark.parametrize("seed", range(48))
@pytest.mark.long
def test_a_reviewer_is_told_what_each_process_does_and_what_each_limit_is(seed):
    design = random_design(seed) if seed < 40 else random_modem(seed)
    preamble, _, module = verilog(design).partition("\nmodule")
    topics = {*re.findall(r"(?m)^// (\w+) += ", preamble), *re.findall(r"\[([a-z]+)\]", preamble)}
    for paragraph in module.split("\n\n"):
        if re.search(r"(?m)^(assign|(\(\* keep \*\) )?always) ", paragraph):
            assert re.match(r"// \[(\w+)\] \S+ \S", paragraph)[1] in topics, paragraph
            comments = " ".join(re.findall(r"// (.*)", paragraph))
            for limit in re.findall(r"< 0\)\) begin\n.* = \(-(\d\d+)\);", paragraph):
                assert limit in comments, paragraph
    names = re.findall(r"(?m)^    (?:reg|integer) .*?(\w+);$", module)
    assert not [name for name in names if re.search(r"^v_|^inner_|[a-z]\d", name)]
