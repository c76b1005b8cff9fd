"""The built-in stimulus takes each decision of the two-path guard both ways, and it shows."""

import re

import pytest

from adaline_hdl.export import convert
from tests.campaigns import mutate
from tests.campaigns.conformance import check_design

DESIGN = mutate.core_design("direct two-path")
DECISIONS = (
    *("outdone", "deep", "alone", "won", "loud", "overshot", "clips"),
    *("steady", "outclassed", "on_tones"),
    *("block_ends", "held_in_block", "adopts", "held"),
)


def stuck(signal, value):
    return lambda verilog: verilog.replace(
        "endmodule", f"initial force {signal} = {value}; endmodule"
    )


def test_every_flag_of_the_guard_is_listed():
    paragraphs = convert.verilog(DESIGN).split("\n\n")
    flags = set(re.findall(r"(?m)^(?:reg|wire) (\w+);", "\n".join(paragraphs)))
    driven = (
        re.search(r"(?:assign|compute_) ?(\w+)", p) for p in paragraphs if p[:10] == "// [guard]"
    )
    assert {match[1] for match in driven if match} & flags == set(DECISIONS)


@pytest.mark.parametrize("value", [0, 1])
@pytest.mark.parametrize("signal", DECISIONS)
@pytest.mark.long
def test_a_decision_that_is_stuck_is_caught(signal, value):
    assert check_design(DESIGN, edit=stuck(signal, value)).mismatches
