"""From weighted sums to a sample's result: nets, errors and the decision."""

from dataclasses import dataclass, fields, replace

from adaline.design import Design
from adaline_hdl.blocks import criterion, madaline, quantizer, slicer
from adaline_hdl.blocks.weighted_sum import fit_all, round_all, weighted_sum
from adaline_hdl.blocks.weights import constant_weights
from adaline_hdl.netlist import Pipeline, Words


@dataclass(frozen=True)
class Result:
    nets: Words
    errors: Words
    decision: Words
    last: Words
    overflows: Words  # whether a net, and whether an error, left its format
    votes: Words | None
    symbols: Words | None  # an equalizer's, which its errors are measured from
    filled: Words | None = None  # of a beat's results, which follow each other: the places in use

    def aligned(self, pipe: Pipeline) -> tuple[int, "Result"]:
        """The stage at which all of it is ready, and all of it at that stage."""
        names = [field.name for field in fields(self) if field.name not in ("votes", "symbols")]
        stage, parts = pipe.align(*(getattr(self, name) for name in names))
        return stage, replace(self, **dict(zip(names, parts, strict=True)))


def result_of(
    pipe: Pipeline,
    design: Design,
    sums: Words,
    targets: Words,
    last: Words,
    known: Words | None = None,
) -> Result:
    """`sums` are the first layer's. Any later layers have constant weights and no multiplier."""
    q = design.fixed
    for layer in range(1, len(design.layers)):
        wide = round_all(pipe, f"rounded_sum_{layer}", sums, q.output.fraction, q.rounding, "net")
        nets = fit_all(pipe, f"hidden_net_{layer}", wide, q.output, q.overflow)
        signs = quantizer.signs(pipe, f"hidden_sign_{layer}", nets)
        weights = constant_weights(pipe.circuit, design, layer)
        sums = weighted_sum(pipe, f"sum_{layer + 1}", q, weights, signs, design.bias)

    wide = round_all(pipe, "rounded_sum", sums, q.output.fraction, q.rounding, "net")
    nets = fit_all(pipe, "net", wide, q.output, q.overflow)
    if known:
        codes = quantizer.decision(pipe, design, nets, None)
        symbols = slicer.symbols(pipe, design, codes, targets, known)
        errors, overflows = criterion.errors(pipe, design, wide, nets, symbols)
        return Result(nets, errors, codes, last, overflows, None, symbols)
    votes = madaline.votes(pipe, design, nets) if design.learning_rule.votes else None
    errors, overflows = criterion.errors(pipe, design, wide, nets, targets)
    scores = madaline.deciding_nets(pipe, design, nets) if votes and design.outputs > 1 else nets
    decision = quantizer.decision(pipe, design, scores, votes)
    return Result(nets, errors, decision, last, overflows, votes, None)
