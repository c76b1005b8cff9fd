"""Complex products, made of three real ones where those take no more DSP blocks each, or of four.

    (a + jb)(c + jd) = (a + b)·c − b·(c + d)  +  j·((a + b)·c − a·(c − d))

Complex `Words` hold all the real parts and then all the imaginary ones, output after output.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from adaline.formats import Q
from adaline_hdl.blocks.arithmetic import is_sign
from adaline_hdl.netlist import Pipeline, Words, inline

_DSP_BITS = 18  # of each factor


class Mix(NamedTuple):
    """re·(a value's real part) + im·(its imaginary part)"""

    name: str
    re: int
    im: int

    @property
    def adds(self) -> bool:
        return bool(self.re and self.im)

    def format(self, part: Q) -> Q:
        return part + part if self.adds else part

    def __str__(self) -> str:
        return f"(re {'+' if self.im > 0 else '-'} im)" if self.adds else self.name


RE, IM = Mix("re", 1, 0), Mix("im", 0, 1)
SUM, DIFFERENCE = Mix("plus", 1, 1), Mix("minus", 1, -1)


class Join(NamedTuple):
    """A part of the result: one real product, plus or minus another."""

    first: int
    sign: int
    second: int


class Form(NamedTuple):
    pairs: tuple[tuple[Mix, Mix], ...]  # each real product's factors
    parts: tuple[Join, Join]


def form_of(a: Q, b: Q, conjugate: bool = False) -> Form:
    """For a·b, or for a·conj(b)."""
    if all(not is_sign(each) and _has_a_spare_bit(each) for each in (a, b)):
        second, third = (DIFFERENCE, SUM) if conjugate else (SUM, DIFFERENCE)
        return Form(((SUM, RE), (IM, second), (RE, third)), (Join(0, -1, 1), Join(0, -1, 2)))
    sign = 1 if conjugate else -1
    return Form(((RE, RE), (IM, IM), (IM, RE), (RE, IM)), (Join(0, sign, 1), Join(2, -sign, 3)))


def _has_a_spare_bit(factor: Q) -> bool:
    """Each further DSP block takes a bit less than the first, as it has no sign to hold."""
    return factor.bits < _DSP_BITS or (factor.bits - _DSP_BITS) % (_DSP_BITS - 1) > 0


class Factor(NamedTuple):
    """Complex values, as a source of whichever mixes a product needs."""

    format: Q
    mixed: Callable[[Mix], Words]


def factor(pipe: Pipeline, values: Words, topic: str, outputs: int = 1, name: str = "") -> Factor:
    name = name or values.name
    return Factor(values.format, lambda mix: mixed(pipe, name, values, mix, topic, outputs))


def mixed(
    pipe: Pipeline, name: str, values: Words, mix: Mix, topic: str, outputs: int = 1
) -> Words:
    """That mix of each value, in one stage. Values that stand still give a mix that does."""
    count = values.count // (2 * outputs)
    shape, about = (outputs, count), f"[{topic}] {mix} of each {values.name}."

    @pipe.stage(f"{name}_{mix.name}", mix.format(values.format), shape, values, about=about)
    def results(j: Any, i: Any, values: Words) -> Any:
        re = values[j * (2 * count) + i]
        im = values[j * (2 * count) + count + i]
        if mix.adds:
            return re + im if mix.im > 0 else re - im
        else:
            return re if mix.re else im

    return results.at_stage(None) if values.stage is None else results


# Takes a name, two mixes, and what the bias's input 1 + 0j is in the second.
Multiply = Callable[[str, Words, Words, int], Words]


def complex_products(
    pipe: Pipeline,
    name: str,
    factors: tuple[Factor, Factor],
    multiply: Multiply,
    outputs: int = 1,
    conjugate: bool = False,
) -> Words:
    """What `multiply` does for real factors, for complex ones. Latency: one stage more.

    It may add its products up, which leaves one join for the whole sum.
    """
    left, right = factors
    form = form_of(left.format, right.format, conjugate)
    lefts = {mix: left.mixed(mix) for mix in dict.fromkeys(a for a, _ in form.pairs)}
    rights = {mix: right.mixed(mix) for mix in dict.fromkeys(b for _, b in form.pairs)}
    terms = [
        multiply(f"{name}_{a.name}_{b.name}", lefts[a], rights[b], b.re) for a, b in form.pairs
    ]
    count, term = terms[0].count // outputs, terms[0].format
    stage, terms = pipe.align(*terms)
    # A sum of two parts has already taken the bit that the result needs.
    results = pipe.circuit.words(name, term if SUM in lefts else term + term, 2 * terms[0].count)

    def join() -> None:
        for j in range(outputs):
            for i in range(count):
                for part in 0, 1:
                    recipe = form.parts[part]
                    first = terms[recipe.first][j * count + i]
                    second = terms[recipe.second][j * count + i]
                    place = j * (2 * count) + part * count + i
                    results[place].next = first + second if recipe.sign > 0 else first - second

    topic = "w_i" if conjugate else "net"
    about = (
        f"[{topic}] The real parts and then the imaginary ones, from {len(terms)} real products."
    )
    pipe.drive(results, inline(join), about)
    return results.at_stage(stage + pipe.registered)
