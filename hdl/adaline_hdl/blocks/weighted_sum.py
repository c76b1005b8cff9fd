"""The adaptive linear combiner: net = fit(round(Σ c·x))."""

from collections.abc import Callable
from functools import partial
from typing import Any

from adaline.formats import Precision, Q
from adaline_hdl.blocks.arithmetic import fitted, product, rounded, rounded_format, times_one
from adaline_hdl.netlist import Pipeline, Wire, Words, inline, note, variable

TERMS, SUM = "[net] Each product c_i*x_i.", "[net] The exact sum of c_i*x_i."
TOP_BITS = "[c_i] The top bits of each weight."
_TREE_TERMS = 16  # written out; longer sums loop over such trees


@inline
def times_input(factor: Wire, inputs: Words, i: Any, bias: bool, one: int = 1) -> Any:
    """factor·x_i, where the input after the last is the bias's: 1, or 0 in an imaginary part."""
    if bias and i == inputs.count:
        return times_one(factor, inputs.format) if one else 0
    else:
        return product(factor, inputs[i])


@inline
def coefficient(weight: Wire, q: Precision) -> Any:
    """The weight's top bits."""
    return rounded(weight, q.coefficient.fraction, "truncate")


def coefficients(pipe: Pipeline, q: Precision, weights: Words, about: str) -> Words:
    @pipe.stage("coefficient", q.coefficient, weights.count, weights, about=about)
    def results(i: Any, weights: Words) -> Any:
        return coefficient(weights[i], q)

    return results


def weighted_sum(
    pipe: Pipeline, name: str, q: Precision, weights: Words, inputs: Words, bias: bool, one: int = 1
) -> Words:
    """Each unit's exact sum, in one stage."""
    fan_in = inputs.count + bias
    term_format = _coefficient_format(q, weights) * inputs.format
    sum_format = term_format.sum_of(fan_in)
    groups, rest = divmod(fan_in, _TREE_TERMS)

    @pipe.stage(name, sum_format, weights.count // fan_in, weights.at_stage(None), inputs)
    def sums(unit: Any, weights: Words, inputs: Words) -> Any:
        """[net] The exact sum of c_i*x_i, where c_i is the top of w_i."""
        term = partial(_term, q, weights, unit * fan_in, inputs, bias, one)
        group_sum = variable(sum_format)
        total = variable(sum_format)
        total[:] = _tree(term, term_format, fan_in - rest, rest) if rest else 0
        for k in range(groups):
            group_sum[:] = _tree(term, term_format, k * _TREE_TERMS, _TREE_TERMS)
            total[:] = total + group_sum
        return total

    return sums


def _coefficient_format(q: Precision, weights: Words) -> Q:
    """The sum of a complex coefficient's parts is a bit wider than either."""
    return Q(weights.format.integer, q.coefficient.fraction)


@inline
def _term(
    q: Precision, weights: Words, first: Any, inputs: Words, bias: bool, one: int, i: Any
) -> Any:
    c = variable(_coefficient_format(q, weights))
    c[:] = coefficient(weights[first + i], q)
    return times_input(c, inputs, i, bias, one)


@inline
def _tree(term: Callable[[Any], Any], term_format: Q, first: Any, count: int) -> Any:
    """The sum of `count` terms, half against half."""
    if count == 1:
        return term(first)
    else:
        half = -(-count // 2)
        terms = 1 << (count - 1).bit_length()
        left = variable(term_format.sum_of(half), f"left_of_{terms}")
        right = variable(term_format.sum_of(half), f"right_of_{terms}")
        left[:] = _tree(term, term_format, first, half)
        right[:] = _tree(term, term_format, first + half, count - half)
        note(
            "Each sum is doubled and then halved. The spare low bit keeps it in a carry chain: "
            "without it, Yosys merges the sums into adders of LUTs, slower and twice the size."
        )
        doubled = variable(term_format.sum_of(4 * half), f"twice_sum_of_{terms}")
        doubled[:] = (left << 1) + (right << 1)
        return doubled >> 1


def products(
    pipe: Pipeline,
    name: str,
    factors: Words,
    inputs: Words,
    bias: bool,
    about: str,
    shared_by: int = 1,
    one: int = 1,
) -> Words:
    """Factors times the inputs, unit by unit. Each factor serves `shared_by` inputs in a row."""
    fan_in = inputs.count + bias
    per_unit = -(-fan_in // shared_by)
    shape = (factors.count // per_unit, fan_in)

    @pipe.stage(name, factors.format * inputs.format, shape, factors, inputs, about=about)
    def terms(unit: Any, i: Any, factors: Words, inputs: Words) -> Any:
        factor = factors[unit * per_unit + (i // shared_by if per_unit > 1 else 0)]
        return times_input(factor, inputs, i, bias, one)

    return terms


def adder_tree(
    pipe: Pipeline, name: str, terms: Words, units: int, about: str, radix: int = 2
) -> Words:
    """Add up each unit's terms, `radix` at a time. Latency: ⌈log_radix(terms per unit)⌉ stages."""
    width = terms.count // units
    if width == 1:
        return terms
    groups = -(-width // radix)
    sum_format = terms.format.sum_of(min(radix, width))

    level = name if groups == 1 else f"{name}_of_{groups}"
    progress = f"{about} This level of its adder tree takes {width} terms to {groups}."

    @pipe.stage(level, sum_format, (units, groups), terms, about=progress)
    def sums(unit: Any, group: Any, terms: Words) -> Any:
        total = variable(sum_format)
        total[:] = terms[unit * width + group * radix]
        for k in tuple(range(1, radix)):
            if width % radix == 0 or group * radix + k < width:
                total[:] = total + terms[unit * width + group * radix + k]
        return total

    return adder_tree(pipe, name, sums, units, about, radix)


def round_all(
    pipe: Pipeline, name: str, values: Words, fraction: int, rounding: str, line: str
) -> Words:
    about = f"[{line}] {values.name}, rounded ({rounding}) to {fraction} fraction bits."

    @pipe.stage(name, rounded_format(values.format, fraction), values.count, values, about=about)
    def results(i: Any, values: Words) -> Any:
        return rounded(values[i], fraction, rounding)

    return results


def fit_all(pipe: Pipeline, name: str, values: Words, target: Q, overflow: str) -> Words:
    @pipe.stage(name, target, values.count, values, about=f"[net] {values.name}, fit to {target}.")
    def results(i: Any, values: Words) -> Any:
        return fitted(values[i], target, overflow)

    return results
