"""Hardware values, as opposed to the Python values that are settled while a core is built."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from adaline.formats import Q

FLAG = bool


@dataclass(frozen=True)
class Unsigned:
    """The format of a counter, an address or raw bits."""

    bits: int

    @staticmethod
    def below(limit: int) -> "Unsigned":
        return Unsigned(max(1, (limit - 1).bit_length()))


Format = Q | Unsigned | type[bool]


def scaled(format: Q, exponent: int) -> Q:
    """The format in which the same words are worth 2**exponent times as much."""
    return Q(format.integer + exponent, format.fraction - exponent)


def _operator(symbol: str, reflected: bool = False) -> Callable[[Any, Any], Any]:
    def apply(self: "Wire", other: Any) -> "Wire":
        left, right = (other, self) if reflected else (self, other)
        # Index arithmetic is full of these.
        if isinstance(other, int) and (symbol, other) in _IDENTITIES[reflected]:
            return self
        return Wire(f"({left} {symbol} {right})")

    return apply


_IDENTITIES = {
    False: {("+", 0), ("-", 0), ("*", 1), ("//", 1), ("<<", 0), (">>", 0)},
    True: {("+", 0), ("*", 1)},
}


class Wire:
    """A signal, a variable or an expression over them, held as MyHDL source text."""

    def __init__(self, text: str, format: Any = None) -> None:
        self.text = text
        self.format = format

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        raise TypeError(f"{self} has no value until the core runs")

    def __getitem__(self, bits: Any) -> "Wire":
        if isinstance(bits, slice):
            return Wire(f"{self}[{bits.start}:{'' if bits.stop is None else bits.stop}]")
        return Wire(f"{self}[{bits}]", FLAG)

    def __setitem__(self, bits: Any, value: Any) -> None:
        raise TypeError(f"{self} can only be assigned in a process")

    @property
    def next(self) -> Any:
        return Wire(f"{self}.next", self.format)

    @next.setter
    def next(self, value: Any) -> None:
        raise TypeError(f"{self} can only be assigned in a process")

    def signed(self) -> "Wire":
        return Wire(f"{self}.signed()")

    def scaled(self, exponent: int) -> "Wire":
        """The same bits, read as 2**exponent times the value."""
        return Wire(self.text, scaled(self.format, exponent))

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __floordiv__ = _operator("//")  # of loop counters only
    __xor__, __or__ = _operator("^"), _operator("|")  # of operands of one width
    __lshift__, __rshift__ = _operator("<<"), _operator(">>")
    __lt__, __le__, __gt__, __ge__ = (_operator(symbol) for symbol in ("<", "<=", ">", ">="))
    __eq__, __ne__ = _operator("=="), _operator("!=")


@dataclass(frozen=True)
class Words:
    """Signals of one format: a whole array or a part of one. A single word answers any index."""

    name: str
    format: Any
    count: int
    is_array: bool
    offset: int = 0
    stage: int | None = 0  # its place in a pipeline; None while it stands still

    def __getitem__(self, index: Any) -> Any:
        if not self.is_array:
            return Wire(self.name, self.format)
        position = self.offset + (0 if self.count == 1 else index)
        return Wire(f"{self.name}[{position}]", self.format)

    def remark(self, mark: str) -> str:
        """A comment for the end of its declaration, if its words stand for numbers."""
        if not isinstance(self.format, Q):
            return ""
        if self.format.bipolar:
            return f"  {mark} -1 or +1"
        if self.format.integer < 1 or self.format.fraction < 0:
            return f"  {mark} in units of 2^{-self.format.fraction}"
        return f"  {mark} {self.format}"

    def part(self, first: int, count: int = 1) -> "Words":
        return replace(self, offset=self.offset + first, count=count)

    def at_stage(self, stage: int | None) -> "Words":
        return replace(self, stage=stage)


def all_of(*flags: Any) -> Wire:
    """`and`, for use outside a process."""
    return Wire(f"({' and '.join(map(str, flags))})", FLAG)


def any_of(*flags: Any) -> Wire:
    """`or`, for use outside a process."""
    return Wire(f"({' or '.join(map(str, flags))})", FLAG)
