"""From weighted sums to a sample's result: nets, errors and the decision."""

from dataclasses import dataclass, fields, replace
from typing import Any

from adaline.design import Design
from adaline_hdl.blocks import quantizer
from adaline_hdl.blocks.arithmetic import fits, fitted
from adaline_hdl.blocks.weighted_sum import fit_all, round_all, weighted_sum
from adaline_hdl.blocks.weights import constant_weights
from adaline_hdl.netlist import FLAG, Pipeline, Wire, Words, inline, variable


@dataclass(frozen=True)
class Outcome:
    nets: Words
    errors: Words
    decision: Words
    last: Words
    votes: Words | None
    overflows: Words  # whether a net, and whether an error, left its format

    def aligned(self, pipe: Pipeline) -> tuple[int, "Outcome"]:
        """The stage at which all of it is ready, and all of it at that stage."""
        names = [field.name for field in fields(self) if field.name != "votes"]
        stage, parts = pipe.align(*(getattr(self, name) for name in names))
        return stage, replace(self, **dict(zip(names, parts, strict=True)))


def outcome_of(pipe: Pipeline, design: Design, sums: Words, targets: Words, last: Words) -> Outcome:
    """`sums` are the first layer's. Any later layers have constant weights and no multiplier."""
    q = design.fixed
    for layer in range(1, len(design.layers)):
        wide = round_all(pipe, f"rounded_sum_{layer}", sums, q.output.fraction, q.rounding)
        nets = fit_all(pipe, f"hidden_net_{layer}", wide, q.output, q.overflow)
        signs = quantizer.signs(pipe, f"hidden_sign_{layer}", nets)
        weights = constant_weights(pipe.circuit, design, layer)
        sums = weighted_sum(pipe, f"sum_{layer + 1}", q, weights, signs, design.bias)

    wide = round_all(pipe, "rounded_sum", sums, q.output.fraction, q.rounding)
    nets = fit_all(pipe, "net", wide, q.output, q.overflow)
    votes = quantizer.votes(pipe, design, nets) if design.rule == "madaline-1" else None
    per_output = design.nets // design.outputs
    # Within one clock, subtracting beside the saturation is quicker than after it.
    beside = not pipe.registered and q.overflow == "saturate" and design.rule != "perceptron"
    source = wide if beside else nets

    @pipe.stage("error", q.output, (design.outputs, per_output), source, targets)
    def errors(j: Any, unit: Any, nets: Words, targets: Words) -> Any:
        difference = variable(q.output + q.output)
        difference[:] = _shortfall(design, targets[j], nets[j * per_output + unit])
        return fitted(difference, q.output, q.overflow)

    @pipe.stage("overflows", FLAG, 2, wide, nets, targets)
    def overflows(kind: Any, wide: Words, nets: Words, targets: Words) -> Any:
        difference = variable(q.output + q.output)
        outside = variable(FLAG)
        outside[:] = False
        for j in range(design.outputs):
            for unit in range(per_output):
                k = j * per_output + unit
                difference[:] = _shortfall(design, targets[j], nets[k])
                if kind == 0 and not fits(wide[k], q.output):
                    outside[:] = True
                if kind == 1 and not fits(difference, q.output):
                    outside[:] = True
        return outside

    return Outcome(
        nets, errors, quantizer.decision(pipe, design, nets, votes), last, votes, overflows
    )


@inline
def _shortfall(design: Design, target: Wire, net: Wire) -> Any:
    """ADALINE measures its error before the quantizer, and the perceptron after it.

    A net that is wider than the target's format counts as saturated to it.
    """
    if design.rule == "perceptron":
        answer = variable(net.format)
        if net < 0:
            answer[:] = -1 << net.format.fraction
        else:
            answer[:] = 1 << net.format.fraction
        return target - answer
    elif net.format.bits > target.format.bits:
        kept = variable(target.format)
        if fits(net, target.format):
            kept[:] = fitted(net, target.format, "wrap")
            return target - kept
        elif net < 0:
            kept[:] = target.format.min_word
            return target - kept
        else:
            kept[:] = target.format.max_word
            return target - kept
    else:
        return target - net
