"""From nets to a decision: the sign quantizer, MADALINE's vote, and the largest of several."""

from typing import Any

from adaline.design import Design
from adaline.formats import BIPOLAR, Q
from adaline_hdl.netlist import Pipeline, Wire, Words, inline, variable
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
        """Sign quantizer."""
        return sign(nets[unit])

    return outputs


def votes(pipe: Pipeline, design: Design, nets: Words) -> Words:
    """Each output's vote, ±1."""
    voters = design.units[0]

    @pipe.stage("vote", BIPOLAR, design.outputs, nets)
    def outcomes(j: Any, nets: Words) -> Any:
        """+1 when enough units are."""
        margin = variable(Q(voters.bit_length() + 1, 0))
        margin[:] = -design.votes_needed
        for k in range(voters):
            if not nets[j * voters + k] < 0:
                margin[:] = margin + 1
        return sign(margin)

    return outcomes


def deciding_nets(pipe: Pipeline, design: Design, nets: Words) -> Words:
    voters = design.units[0]

    @pipe.stage("deciding_net", nets.format, design.outputs, nets)
    def scores(j: Any, nets: Words) -> Any:
        """The net that tips each vote: fewer are above it than the vote needs, and it is least."""
        above = variable(Q(voters.bit_length() + 1, 0))
        score = variable(nets.format)
        score[:] = nets.format.max_word
        for k in range(voters):
            above[:] = 0
            for rival in range(voters):
                if nets[j * voters + rival] > nets[j * voters + k]:
                    above[:] = above + 1
            if above < design.votes_needed and nets[j * voters + k] < score:
                score[:] = nets[j * voters + k]
        return score

    return scores


def largest(pipe: Pipeline, scores: Words, index_format: Q, indices: Words | None = None) -> Words:
    """The index of the highest score, by knock-out rounds. The lowest index wins a tie."""
    pairs = -(-scores.count // 2)

    def second_wins(pair: Any, scores: Words) -> Any:
        return scores[2 * pair + 1] > scores[2 * pair]

    name = "decision" if pairs == 1 else f"leader_of_{pairs}"

    @pipe.stage(name, index_format, pairs, scores, indices)
    def leaders(pair: Any, scores: Words, indices: Words | None) -> Any:
        if 2 * pair + 1 < scores.count and second_wins(pair, scores):
            return indices[2 * pair + 1] if indices else 2 * pair + 1
        else:
            return indices[2 * pair] if indices else 2 * pair

    if pairs == 1:
        return leaders

    @pipe.stage(f"best_of_{pairs}", scores.format, pairs, scores)
    def best(pair: Any, scores: Words) -> Any:
        if 2 * pair + 1 < scores.count and second_wins(pair, scores):
            return scores[2 * pair + 1]
        else:
            return scores[2 * pair]

    return largest(pipe, best, index_format, leaders)


def decision(pipe: Pipeline, design: Design, nets: Words, vote: Words | None) -> Words:
    """±1 for one output, else the winning output's index."""
    if design.outputs == 1:
        return vote or signs(pipe, "decision", nets)
    scores = deciding_nets(pipe, design, nets) if design.rule == "madaline-1" else nets
    return largest(pipe, scores, output_fields(design)[-1].format)
