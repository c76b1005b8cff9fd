"""A filter's or an equalizer's task, from one file or two."""

import numpy as np

from adaline.data.cells import spell
from adaline.data.channels import Sides, sides_of_recording, sides_of_sheet
from adaline.data.forms import Samples
from adaline.data.readers import read_file
from adaline.data.reading import DataFile, naming
from adaline.data.sheet import Sheet, listed
from adaline.data.signals import BLOCK, Recording, Signals
from adaline.data.spelling import TELLING
from adaline.data.word_types import is_smoother
from adaline.data.words import Words
from adaline.errors import InputError


def read_signals(file: DataFile, desired: DataFile | None = None) -> Signals:
    """Read a filter's task.

    Without a `desired` file, the last of several channels is the desired signal, and a lone
    channel is predicted from its own past.
    """
    signals = _from_one_file(file) if desired is None else _from_two_files(file, desired)
    return _paired_as_asked(signals, file)


def read_capture(file: DataFile, symbols: DataFile | None = None) -> Signals:
    """Read an equalizer's task. Each channel but the target is a reference, and nothing is cut."""
    (reference, sent), notes = _read_sides(file, has_target=True)
    if reference is None:
        raise InputError(f"{file.path} holds nothing but --target: leave that option out")
    if symbols is not None:
        sent, more = read_recording(symbols)
        notes += more
    if len(names := reference.channels) > 1 and not file.features:
        cures = ["--iq pairs I with Q"] * (not reference.is_complex)
        cures += ["--target names sent symbols"] * (sent is None)
        notes.append("; ".join([f"Took {listed(names, 4)} each as a receiver", *cures]) + ".")
    sent = sent and sent.as_integers()
    capture = Signals(reference, sent, file.path.name, tuple(notes), is_capture=True)
    return _paired_as_asked(capture, file)


def read_recording(file: DataFile) -> tuple[Recording, list[str]]:
    """The channels that are asked for, or all, and notes on what was left out or decided."""
    (references, target), notes = _read_sides(file, has_target=False)
    recording = references or target
    assert recording
    return recording, notes


def _read_sides(file: DataFile, has_target: bool) -> tuple[Sides, list[str]]:
    file.notes.clear()
    with naming(file.path):
        found = read_file(file)
        if isinstance(found, Sheet):
            sides, notes = sides_of_sheet(found, file, has_target), found.notes
        else:
            sides, notes = sides_of_recording(found, file), file.notes
    return sides, [f"{file.path.name}: {note}" for note in notes]


def _paired_as_asked(signals: Signals, file: DataFile) -> Signals:
    if file.reading.iq and not signals.is_complex:
        raise InputError(
            f"{file.path}: --iq finds no two channels to pair: leave it out, "
            "or give --channels 2 if I and Q take turns"
        )
    return signals


def _from_one_file(file: DataFile) -> Signals:
    (references, wanted), notes = _read_sides(file, has_target=True)
    if references and not wanted and len(references.channels) > 1:
        if file.features:
            raise InputError("name the signal to learn, with --target or --desired")
        *others, last = range(len(references.channels))
        references, wanted = references.picked(others), references.picked([last])
    if references and wanted and file.target is None:
        notes.append(f"Took {wanted.channels[0]!r} as the desired signal; --target chooses.")
    reference = references or wanted
    assert reference
    return Signals(reference, references and wanted, file.path.name, tuple(notes))


def _from_two_files(file: DataFile, desired: DataFile) -> Signals:
    """One file's words can show that the other's were misread."""
    read = [read_recording(file), read_recording(desired)]
    for side, source in enumerate((file, desired)):
        found, partner = read[side][0], read[1 - side][0]
        if partner.words and _is_hex_too(found, partner.words, partner.suffix):
            source.like = [partner.words]
        elif _suits_unsigned(found) is False and _suits_unsigned(partner):
            source.reading = source.reading._replace(unsigned=False)
        else:
            continue
        read[side] = read_recording(source)
    (reference, notes), (wanted, more) = read
    notes += more
    if reference.length != wanted.length:
        notes.append(
            f"{file.path.name} has {reference.length:,} samples and {desired.path.name} "
            f"{wanted.length:,}: took them to start together, and cut the longer."
        )
    if any(side.is_audio or (side.words and side.words.unit < 1) for side in (reference, wanted)):
        reference, wanted = reference.as_fractions(), wanted.as_fractions()
    return Signals(reference, wanted, file.path.name, tuple(notes))


def _is_hex_too(found: Recording, words: Words, suffix: str) -> bool:
    """A square wave of 2000 and 6000 shows no letters, but is as long as its partner's words."""
    if found.words or words.radix != 16 or found.suffix != suffix:
        return False
    spelled = list(map(spell, np.unique(_opening(found)).tolist()))
    return len(spelled) < TELLING and all(s.isdecimal() and len(s) == words.digits for s in spelled)


def _suits_unsigned(recording: Recording) -> bool | None:
    """For words that were read as unsigned, what their steps say. None if that is nothing."""
    if not (words := recording.words) or not words.unsigned:
        return None
    numbers, signed = _opening(recording).astype(np.int64), Words(words.bits)
    if is_smoother(numbers, signed, words):
        return False
    return is_smoother(numbers, words, signed) or None


def _opening(recording: Recording) -> Samples:
    return recording.read(0, min(recording.length, BLOCK))[:, 0].real
