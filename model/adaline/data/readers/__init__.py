"""The one place that chooses a file's reader: by its name and its first bytes."""

import codecs
import re
from collections.abc import Callable
from typing import NamedTuple

from adaline.data.readers import (
    arrays,
    audio,
    ila,
    learning_sets,
    memory,
    raw,
    sigmf_recording,
    text,
    variables,
    workbook,
)
from adaline.data.reading import DataFile, naming
from adaline.data.sheet import Sheet
from adaline.data.signals import Recording
from adaline.errors import InputError

_RAW_SUFFIXES = (".pcm", ".raw", ".bin")
_CONTROLS = bytes(set(range(1, 32)) - set(b"\t\n\r\f"))


class Reader(NamedTuple):
    takes: Callable[[DataFile], object]
    read: Callable[[DataFile], Sheet | Recording]
    for_signals: bool = False  # whether such a file is a recording, even with no --taps


def choose_reader(file: DataFile) -> Reader:
    return next(reader for reader in _READERS if reader.takes(file))


def read_file(file: DataFile) -> Sheet | Recording:
    return choose_reader(file).read(file)


def read_sheet(file: DataFile) -> Sheet:
    if not isinstance(sheet := read_file(file), Sheet):
        raise InputError("it is a recording, and not a table: learn it with a filter")
    return sheet


def direct_raw_type(data: DataFile, desired: DataFile) -> None:
    """A file whose name says its type keeps that, if `--raw` can be meant for the other."""
    if desired.suffix in raw.SUFFIXES and desired.suffix != data.suffix:
        desired.reading = desired.reading._replace(raw=None)
    elif data.suffix in raw.SUFFIXES and desired.suffix not in raw.SUFFIXES:
        with naming(desired.path):
            if choose_reader(desired).takes is _is_raw:
                data.reading = data.reading._replace(raw=None)


def _is_binary(file: DataFile) -> bool:
    """Text in the wrong encoding is still text, and gets its own advice."""
    head, encoding = file.head, codecs.lookup(file.reading.encoding).name
    if not head or encoding.startswith(("utf-16", "utf-32")):
        return False
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        head = head.decode("utf-16", "replace").encode("ascii", "ignore")
    solid = head.replace(b"\0", b"")
    controls = len(solid) - len(solid.translate(None, _CONTROLS))
    lined = b"\n" in solid or b"\r" in solid or solid.isascii()
    return 50 * controls >= len(solid) or not lined


def _is_audio(file: DataFile) -> bool:
    return file.suffix in audio.SUFFIXES or bool(
        audio.SIGNATURE.match(file.head) and _is_binary(file)
    )


def _is_raw(file: DataFile) -> bool:
    # Bytes can look like letters.
    bare = file.suffix in _RAW_SUFFIXES or not re.search(b"[\r\n]", file.head)
    return bool(file.reading.raw) and (bare or _is_binary(file))


def _is_mat(file: DataFile) -> bool:
    """MATLAB's `save -ascii` writes a plain table under the same name."""
    marked = re.match(rb"MATLAB \d\.\d MAT-file|# Created by Octave", file.head)
    return bool(marked) or (file.suffix == ".mat" and _is_binary(file))


def _refuse_binary(file: DataFile) -> Sheet:
    raise InputError(
        "it is binary, of no kind that is known: give bare samples a type, such as --raw int16 or "
        "--raw complex64, or save it as text (CSV, hex or bit words, .coe, .mif, ARFF, LIBSVM), "
        "a workbook, audio, SigMF, .mat, .npy or .npz"
    )


_READERS = (
    Reader(sigmf_recording.is_sigmf, sigmf_recording.read_sigmf, True),
    Reader(lambda file: file.suffix in raw.SUFFIXES, raw.read_raw, True),
    Reader(lambda file: file.suffix == ".npy" or file.head[:6] == b"\x93NUMPY", arrays.read_npy),
    Reader(lambda file: file.suffix == ".npz", variables.read_npz),
    Reader(_is_mat, variables.read_mat),
    Reader(lambda file: file.suffix in workbook.SUFFIXES, workbook.read_workbook),
    Reader(_is_audio, audio.read_audio, True),
    Reader(_is_raw, raw.read_raw, True),
    Reader(_is_binary, _refuse_binary),
    Reader(ila.is_ila, ila.read_ila, True),
    Reader(learning_sets.is_arff, learning_sets.read_arff),
    Reader(learning_sets.is_libsvm, learning_sets.read_libsvm),
    Reader(memory.is_coe, memory.read_coe, True),
    Reader(memory.is_mif, memory.read_mif, True),
    Reader(memory.has_binary_points, memory.refuse_binary_points),
    Reader(memory.is_readmem, memory.read_readmem, True),
    Reader(lambda file: True, text.read_text),
)
