"""What complex signals and equalizers go with, and the nearest choice where they don't."""

from adaline.errors import InputError
from adaline.formats import one_of, whole_number
from adaline.spec.constellations import CONSTELLATIONS
from adaline.spec.core import CoreSpec

MAX_SAMPLES_PER_SYMBOL = 16
MAX_FEEDBACK_TAPS = 256
MAX_HALVINGS = 12
EQUALIZER_SETTINGS = (
    *("samples_per_symbol", "feedback_taps", "blind", "tracking_halvings", "blind_halvings"),
)


def check_settings(design: CoreSpec) -> None:
    """Each by itself, before anything is worked out from them."""
    for name in "is_complex", "blind":
        if getattr(design, name) not in (False, True):
            raise InputError(f"{name} can't be {getattr(design, name)!r}: give True or False")
    whole_number("samples per symbol", design.samples_per_symbol, 1, MAX_SAMPLES_PER_SYMBOL)
    whole_number("feedback taps", design.feedback_taps, 0, MAX_FEEDBACK_TAPS)
    whole_number("tracking halvings", design.tracking_halvings, 0, MAX_HALVINGS)
    whole_number("blind halvings", design.blind_halvings, 0, MAX_HALVINGS)
    if design.constellation != "":
        one_of("the constellation", design.constellation, CONSTELLATIONS)
        return
    for name in EQUALIZER_SETTINGS:
        if getattr(design, name) != getattr(CoreSpec, name):
            raise InputError(f"--{name.replace('_', '-')} is for equalizers: give --constellation")


def check(design: CoreSpec) -> None:
    if design.constellation:
        _check_filter(design, "an equalizer")
        _check_equalizer(design)
    elif design.is_complex:
        _check_filter(design, "a learner of complex signals")


def _check_filter(design: CoreSpec, kind: str) -> None:
    rule = design.learning_rule
    if not design.taps:
        raise InputError(f"{kind} is a filter: give --taps")
    if design.hum:
        raise InputError(f"{kind} cancels no hum: give one real signal, with --hum alone")
    if rule.learns_from_signs or rule.is_guarded:
        raise InputError(f"{kind} takes no {rule.name}: use lms, nlms or a sign rule")
    if design.architecture.looks_ahead:
        raise InputError(f"{kind} can't look ahead: use --arch direct (exact) or pipelined")
    if design.precision and design.precision.input.bipolar:
        raise InputError(f"{kind} takes no bipolar inputs: give a format such as Q3.13")


def _check_equalizer(design: CoreSpec) -> None:
    if not (design.is_complex or design.slicer.is_real):
        raise InputError(
            f"{design.constellation} needs complex samples: pair two real channels with --iq, "
            "or use --constellation bpsk or pam4"
        )
    if design.batched:
        raise InputError("an equalizer learns online: leave --update out")
    if design.bulk_delay:
        raise InputError("an equalizer needs no bulk delay: give --delay, or leave it out")
    if design.feedback_taps and design.architecture.tree_radix:
        raise InputError(
            f"{design.arch} decides too late to feed back: "
            "use --arch direct or folded, or leave --feedback-taps out"
        )
    q, least = design.precision, 3 if design.blind else 2
    if q and (q.output.integer < least or q.output.fraction < design.slicer.code_bits):
        raise InputError(
            f"{q.output} can't hold an equalizer's symbols and errors: use Q3.13 for the output"
        )
    if q and design.feedback_taps and q.input.integer < 2:
        raise InputError(f"{q.input} can't hold the symbols fed back: use Q3.13 for the input")
