"""SigMF recordings and archives.

The `sigmf` library opens them and says where the samples lie. They are read as any bare samples
are, since its own reader rounds to float32 and takes a later segment's header for samples.
"""

import math
import re
import warnings
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from adaline.data.forms import RawForm, SigmfForm
from adaline.data.readers.raw import BareSamples, Run, fraction_form
from adaline.data.reading import DataFile
from adaline.data.signals import Recording
from adaline.design import MAX_INPUTS
from adaline.errors import InputError

_NAME = re.compile(r"(?s)(.*)\.sigmf(-meta|-data|-collection|\.gz|\.xz|\.zip|)")
_DATATYPE = re.compile(r"[rc](f(32|64)|[iu](8|16|32))(_[lb]e)?")


class _Dataset(NamedTuple):
    about: Any  # the library's SigMFFile
    path: Path
    start: int  # the byte at which the first sample lies
    end: int
    unpacked: bytes | None = None


def is_sigmf(file: DataFile) -> bool:
    """Samples that have lost their metadata can still be read with --raw."""
    is_bare = file.reading.raw and file.suffix == ".sigmf-data"
    if is_bare and not file.path.with_suffix(".sigmf-meta").exists():
        return False
    return bool(_NAME.fullmatch(file.path.name))


def read_sigmf(file: DataFile) -> Recording:
    stem, kind = _NAME.findall(file.path.name)[0]
    if kind == "-collection":
        raise InputError("it is a collection of recordings: name the .sigmf-meta file of one")
    is_archive = not kind.startswith("-")
    try:
        with warnings.catch_warnings(action="ignore"):
            dataset = _in_archive(file.path) if is_archive else _beside_metadata(file.path)
        return _recording(dataset, stem, ".sigmf" if is_archive else ".sigmf-meta", file.notes)
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # the library raises whatever a damaged file leads to
        cause = " ".join(str(error).partition("\n")[0][:200].split())
        cause = "".join(filter(str.isprintable, cause))
        raise InputError(f"it is no SigMF that can be read ({cause}): copy it again") from None


def _in_archive(path: Path) -> _Dataset:
    import sigmf

    about = sigmf.fromarchive(path, skip_checksum=True)
    unpacked = about.data_buffer and about.data_buffer.getvalue()
    start = about.data_offset
    return _Dataset(about, path.resolve(), start, start + about.data_size_bytes, unpacked)


def _beside_metadata(path: Path) -> _Dataset:
    import sigmf

    if not (metadata := path.with_suffix(".sigmf-meta")).is_file():
        raise InputError(
            f"{metadata.name} isn't beside it: copy that too, "
            "or give the samples a type, such as --raw complex64"
        )
    about = sigmf.SigMFFile(metadata.read_bytes())
    name = about.get_global_field(sigmf.DATASET_KEY) or path.with_suffix(".sigmf-data").name
    if not (data := path.parent / name).is_file():
        raise InputError(f"its samples are in {name[:200]!r}, which isn't beside it: copy that too")
    first: dict[str, Any] = next(iter(about.get_captures()), {})
    end = data.stat().st_size - _count(about.get_global_info(), sigmf.TRAILING_BYTES_KEY)
    return _Dataset(about, data.resolve(), _count(first, sigmf.HEADER_BYTES_KEY), end)


def _recording(dataset: _Dataset, name: str, suffix: str, notes: list[str]) -> Recording:
    import sigmf

    fields = dataset.about.get_global_info()
    if not _DATATYPE.fullmatch(datatype := str(fields.get(sigmf.DATATYPE_KEY))):
        raise InputError(f"its core:datatype can't be {datatype[:20]!r}: state one, as cf32_le")
    if not 1 <= (channels := _count(fields, sigmf.NUM_CHANNELS_KEY)) <= MAX_INPUTS:
        raise InputError(f"it has {channels:,} channels: it may have 1 to {MAX_INPUTS:,}")
    rate = fields.get(sigmf.SAMPLE_RATE_KEY)
    if rate is not None and not (type(rate) in (int, float) and 0 < rate < math.inf):
        raise InputError("its core:sample_rate is no number above 0: correct it")
    kind = sigmf.sigmffile.dtype_info(datatype)
    dtype, bits = kind["component_dtype"].str, 8 * kind["component_size"]
    part = (
        fraction_form(suffix, dtype, bits)
        if kind["is_fixedpoint"]
        else RawForm(suffix, dtype=dtype)
    )
    runs = _runs(dataset, kind["sample_size"] * channels, notes)
    form = SigmfForm(**vars(part))
    samples = BareSamples(dataset.path, form, channels, kind["is_complex"], runs, dataset.unpacked)
    return samples.recording(name, rate)


def _runs(dataset: _Dataset, frame: int, notes: list[str]) -> list[Run]:
    """Each segment after the first may have a header of its own."""
    import sigmf

    segments = dataset.about.get_captures()
    if len(segments) > 1:
        notes.append(f"Took its {len(segments):,} capture segments to follow one another.")
    headed = [segment for segment in segments[1:] if _count(segment, sigmf.HEADER_BYTES_KEY)]
    starts = [0, *(_count(segment, sigmf.SAMPLE_START_KEY) for segment in headed)]
    runs, offset = [], dataset.start
    for (start, stop), following in zip(pairwise(starts), headed, strict=True):
        runs.append(Run(offset, stop - start))
        offset += (stop - start) * frame + following[sigmf.HEADER_BYTES_KEY]
    if offset > dataset.end or starts != sorted(starts):
        raise InputError("its segments and headers don't fit its data: copy both files again")
    length, spare = divmod(dataset.end - offset, frame)
    if not starts[-1] + length:
        raise InputError("it holds no samples")
    if spare:
        notes.append("Left out its last sample, which is cut short.")
    return [*runs, Run(offset, length)]


def _count(fields: dict[str, Any], key: str) -> int:
    if type(value := fields.get(key, 0)) is not int or value < 0:
        raise InputError(f"its {key} is no whole number of 0 or more: correct it")
    return value
