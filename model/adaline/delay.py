"""How stale each architecture's weights are. The cores check their own pipelines against this."""

from adaline.design import Design

# Terms that one stage of the adder tree takes.
TREE_RADIX = {"pipelined": 2, "lookahead": 3}
# Registers in the learning loop besides the tree, less one: a loop of one register has no delay.
_OTHER_STAGES = {"pipelined": 8, "lookahead": 10}


def tree_depth(terms: int, radix: int) -> int:
    """Stages in an adder tree."""
    depth = 0
    while radix**depth < terms:
        depth += 1
    return depth


def update_delay(design: Design) -> int:
    """D: sample n's update is first seen by sample n + D + 1, or by the one after a TLAST."""
    if design.arch not in TREE_RADIX or design.batched or design.frozen:
        return 0
    return tree_depth(design.fan_in, TREE_RADIX[design.arch]) + _OTHER_STAGES[design.arch]
