"""Which real channels are the two parts of a complex one."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from adaline.data.cells import fold
from adaline.data.sheet import listed
from adaline.errors import InputError

_PARTS = {
    "real": ("imag", "imaginary", "img"),
    "re": ("im",),
    "in-?phase|in_phase|in phase": ("quadrature", "quad"),
    "i": ("q",),
}
_RANGE_OR_UNIT = re.compile(r"(\[[0-9]+:[0-9]+\]| [(\[].*)$")


class Pair(NamedTuple):
    """A channel, by its parts' places among the names. A lone one has no second."""

    name: str
    places: tuple[int, ...]


def named_pairs(names: Sequence[str]) -> list[Pair]:
    """Names that differ only as I and Q do. A pair goes by what they share, as `rx` or `I,Q`."""
    free = {fold(name): place for place, name in enumerate(names)}
    pairs = []
    for place, name in enumerate(names):
        for partner, shared in _partners(name):
            if fold(name) in free and partner in free:
                del free[fold(name)]
                other = free.pop(partner)
                is_apt = re.search(r"[^\W\d_]", shared) and shared not in names
                pairs.append(Pair(shared if is_apt else f"{name},{names[other]}", (place, other)))
    return pairs


def paired(names: Sequence[str], iq: bool | None, whole: Collection[int] = ()) -> list[Pair]:
    """Every channel: paired by name unless `iq` is False, and the rest in turn if it is True.

    Those at the places in `whole` are complex already.
    """
    pairs = [] if iq is False else named_pairs(names)
    pairs = [pair for pair in pairs if not any(place in whole for place in pair.places)]
    taken = {*whole, *(place for pair in pairs for place in pair.places)}
    rest = [place for place in range(len(names)) if place not in taken]
    if iq and len(rest) > 1:
        if len(rest) % 2:
            raise InputError(
                f"--iq takes channels in twos, and here are {listed([names[n] for n in rest])}: "
                "choose them with --features and --target"
            )
        twos = zip(rest[::2], rest[1::2], strict=True)
        pairs, rest = pairs + [Pair(f"{names[i]},{names[q]}", (i, q)) for i, q in twos], []
    pairs += [Pair(names[place], (place,)) for place in (*whole, *rest)]
    return sorted(pairs, key=lambda pair: min(pair.places))


def _partners(name: str) -> Iterator[tuple[str, str]]:
    """What the imaginary part may be called, if this is the real one, and what the two share."""
    for real, imaginaries in _PARTS.items():
        for mark in re.finditer(real, name, re.IGNORECASE):
            before, after = name[: mark.start()], name[mark.end() :]
            shared = before.rstrip(" _.-") + _RANGE_OR_UNIT.sub("", after)
            for imaginary in imaginaries:
                yield fold(before + imaginary + after), shared.strip(" _.-/()")
