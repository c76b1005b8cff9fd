"""From nets to a decision: the sign quantizer, the largest of several, or the slicer."""

from typing import Any

from adaline.design import Design
from adaline.formats import BIPOLAR, Q
from adaline_hdl.blocks import slicer
from adaline_hdl.netlist import Pipeline, Wire, Words, inline
from adaline_hdl.ports import output_fields


@inline
def sign(net: Wire) -> Any:
    if net < 0:
        return -1
    else:
        return 1


def signs(pipe: Pipeline, name: str, nets: Words) -> Words:
    @pipe.stage(name, BIPOLAR, nets.count, nets)
    def outputs(unit: Any, nets: Words) -> Any:
        """[decision] The sign quantizer: +1 if the net is 0 or more, else -1."""
        return sign(nets[unit])

    return outputs


def largest(pipe: Pipeline, scores: Words, index_format: Q, indices: Words | None = None) -> Words:
    """The index of the highest score, by knock-out rounds. The lowest index wins a tie."""
    pairs = -(-scores.count // 2)

    def second_wins(pair: Any, scores: Words) -> Any:
        return scores[2 * pair + 1] > scores[2 * pair]

    name = "decision" if pairs == 1 else f"leader_of_{pairs}"

    @pipe.stage(name, index_format, pairs, scores, indices)
    def leaders(pair: Any, scores: Words, indices: Words | None) -> Any:
        """[decision] Which of each pair scores higher. The lower index wins a tie."""
        if 2 * pair + 1 < scores.count and second_wins(pair, scores):
            return indices[2 * pair + 1] if indices else 2 * pair + 1
        else:
            return indices[2 * pair] if indices else 2 * pair

    if pairs == 1:
        return leaders

    @pipe.stage(f"best_of_{pairs}", scores.format, pairs, scores)
    def best(pair: Any, scores: Words) -> Any:
        """[decision] The higher score of each pair."""
        if 2 * pair + 1 < scores.count and second_wins(pair, scores):
            return scores[2 * pair + 1]
        else:
            return scores[2 * pair]

    return largest(pipe, best, index_format, leaders)


def decision(pipe: Pipeline, design: Design, scores: Words, vote: Words | None) -> Words:
    """±1 for one output, else the winning output's index. An equalizer gives codes."""
    if design.constellation:
        return slicer.codes(pipe, design, scores)
    if design.outputs == 1:
        return vote or signs(pipe, "decision", scores.part(0))
    return largest(pipe, scores, output_fields(design)[-1].format)
