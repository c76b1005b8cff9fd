"""What the error is: error = fit(d − net) or, for the perceptron, fit(d − sign)."""

from typing import Any, assert_never

from adaline.design import Design
from adaline_hdl.blocks.arithmetic import fits, fitted, saturation_note
from adaline_hdl.netlist import FLAG, Pipeline, Wire, Words, inline, note, variable


def errors(
    pipe: Pipeline, design: Design, wide: Words, nets: Words, targets: Words
) -> tuple[Words, Words]:
    """Each unit's error, and the overflow flags. `wide` holds the nets before they were fitted."""
    q = design.fixed
    match criterion := design.learning_rule.criterion:
        case "difference":
            shortfall = _less_net
        case "perceptron":
            shortfall = _less_sign
        case _:
            assert_never(criterion)
    per_output = design.nets // targets.count
    # An equalizer's targets are decided from the fitted nets, so nothing is gained there.
    early = not pipe.registered and not design.constellation
    beside = early and q.overflow == "saturate" and shortfall is _less_net
    source = wide if beside else nets

    @pipe.stage("error", q.output, (targets.count, per_output), source, targets)
    def unit_errors(j: Any, unit: Any, nets: Words, targets: Words) -> Any:
        """[error] How far each unit falls short of its target."""
        difference = variable(q.output + q.output)
        difference[:] = shortfall(targets[j], nets[j * per_output + unit])
        return fitted(difference, q.output, q.overflow)

    @pipe.stage("overflows", FLAG, 2, wide, nets, targets)
    def overflows(kind: Any, wide: Words, nets: Words, targets: Words) -> Any:
        """[registers] Whether any net left its format (0), and whether any error did (1)."""
        difference = variable(q.output + q.output)
        outside = variable(FLAG)
        outside[:] = False
        for j in range(targets.count):
            for unit in range(per_output):
                k = j * per_output + unit
                difference[:] = shortfall(targets[j], nets[k])
                if kind == 0 and not fits(wide[k], q.output):
                    outside[:] = True
                if kind == 1 and not fits(difference, q.output):
                    outside[:] = True
        return outside

    return unit_errors, overflows


@inline
def _less_sign(target: Wire, net: Wire) -> Any:
    note(f"The sign is -1 or +1, and 1 is {1 << net.format.fraction} as a word.")
    answer = variable(net.format)
    if net < 0:
        answer[:] = -1 << net.format.fraction
    else:
        answer[:] = 1 << net.format.fraction
    return target - answer


@inline
def _less_net(target: Wire, net: Wire) -> Any:
    """A net that is wider than the target's format counts as saturated to it."""
    if net.format.bits > target.format.bits:
        note("Each value that the net can take is subtracted beside its test, which is quicker.")
        note(saturation_note(target.format))
        saturated_net = variable(target.format)
        if fits(net, target.format):
            saturated_net[:] = net[target.format.bits :].signed()
            return target - saturated_net
        elif net < 0:
            saturated_net[:] = target.format.min_word
            return target - saturated_net
        else:
            saturated_net[:] = target.format.max_word
            return target - saturated_net
    else:
        return target - net
