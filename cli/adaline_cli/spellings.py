"""From an option's text to its value."""

import codecs
import io
import re

from adaline.errors import InputError

_PREFIXES = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}


def step(text: str) -> float:
    from adaline.formats import parse_step

    return parse_step(text)


def steps(text: str) -> tuple[float, ...]:
    from adaline.analysis.sweep import parse_steps

    return parse_steps(text)


def bits(text: str) -> tuple[int, ...]:
    from adaline.analysis.sweep import parse_bits

    return parse_bits(text)


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def counts(text: str) -> tuple[int, ...]:
    return _whole_numbers(text, f"--units can't be {text!r}: write 3, or 8,4 for two layers")


def widths(text: str) -> tuple[int, ...]:
    return _whole_numbers(text, f"--word-bits can't be {text!r}: write 18, or 14,18 for two widths")


def _whole_numbers(text: str, refusal: str) -> tuple[int, ...]:
    if not re.fullmatch(r"[0-9]{1,18}( *, *[0-9]{1,18})*", text.strip()):
        raise InputError(refusal)
    return tuple(map(int, text.split(",")))


def update(text: str) -> str | int:
    return int(text) if re.fullmatch(r"[0-9]{1,18}", text) else text


def init(text: str) -> str | float | list[list[float]] | list[float]:
    """Commas part a unit's weights, and semicolons the units."""
    if text.isalpha():
        return text
    rows = [list(map(step, row.split(","))) for row in text.split(";")]
    return rows if len(rows) > 1 else rows[0]


def share(text: str) -> float:
    return step(text.removesuffix("%")) / (100 if text.endswith("%") else 1)


def rate(text: str) -> float:
    match = re.fullmatch(r"([0-9]+\.?[0-9]*(?:e\+?[0-9]{1,2})?) ?([kmg]?)(hz|sps)?", text.lower())
    if not match or not float(match[1]):
        raise InputError(f"--sample-rate can't be {text!r}: write 48000, 48k or 100M")
    return float(match[1]) * _PREFIXES[match[2]]


def mains(text: str) -> float:
    match = re.fullmatch(r"([0-9]{1,9}\.?[0-9]*) ?(hz)?", text.lower())
    if not match:
        raise InputError(f"--hum can't be {text!r}: write the mains frequency, 50 or 60")
    return float(match[1])


def constellation(text: str) -> str:
    """As it is often written: 16-QAM, QAM16, 4PAM."""
    name = re.sub(r"[-_ ]", "", text.lower())
    name = re.sub(r"^(qam|psk)([0-9]+)$", r"\2\1", name)
    return {"4pam": "pam4", "4qam": "qpsk", "4psk": "qpsk", "2psk": "bpsk"}.get(name, name)


def samples(text: str) -> int | str:
    if text != "all" and not re.fullmatch(r"0*[1-9][0-9]{0,17}", text):
        raise InputError(f"--samples can't be {text!r}: give a count, or all")
    return text if text == "all" else int(text)


def decimal(text: str) -> str:
    if text not in ("point", ".", "comma", ","):
        raise InputError(f"--decimal can't be {text!r}: choose from point, comma")
    return "." if text in ("point", ".") else ","


def encoding(text: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), text)
    except LookupError:
        raise InputError(f"there is no encoding {text!r}: try cp1252 or utf-16") from None
    return "utf-8-sig" if codecs.lookup(text).name == "utf-8" else text
