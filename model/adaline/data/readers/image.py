"""`Image`: a memory's words, gathered at their addresses, and the recording that they make."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np

from adaline.data.forms import WordForm, word_form
from adaline.data.reading import DataFile
from adaline.data.signals import Recording, Rows, channel_names
from adaline.data.spelling import BadWordError, Spelling, Tokens
from adaline.data.word_types import find_type
from adaline.data.words import Integers
from adaline.design import MAX_INPUTS
from adaline.errors import InputError
from adaline.formats import whole_number

MAX_FILLED = 1 << 24  # words that ranges and gaps may add to those that are written out


class Image:
    def __init__(self, radix: int, address_radix: int = 16, depth: int | None = None) -> None:
        """A memory of a stated `depth` holds 0 where nothing is written."""
        self.radix, self.address_radix, self.depth = radix, address_radix, depth
        self._spelling = Spelling(radix)
        self._runs: list[tuple[int, Integers]] = []  # each with its first address
        self._next = self._filled = 0
        self._notes: list[str] = []

    @contextmanager
    def reading(self, text: str, line: int) -> Iterator[None]:
        """Say on which line of this text, which starts at `line`, a bad word stands."""
        try:
            yield
        except BadWordError as error:
            letters = "_*".join("." if c == "?" else re.escape(c) for c in error.word[:99])
            found = re.search(rf"(?<!\w){letters}(?!\w)", text)
            line += text.count("\n", 0, found.start() if found else 0)
            raise InputError(f"line {line:,} holds {error}") from None

    def add(self, tokens: Tokens, mark: str = "", side: int = 0) -> None:
        """Words in order. The token on that `side` of a `mark` is the address of the next word."""
        starts, addresses = np.zeros(1, np.int64), np.array([self._next])
        if mark and mark.encode() in tokens.text:
            is_word = ~tokens.start_with(mark)
            marks = np.flatnonzero(~is_word)
            if not 0 <= marks[0] + side <= marks[-1] + side < len(is_word):
                raise BadWordError(0, mark, "which has no address: correct it")
            stated, _ = tokens.picked(marks + side).numbers(self.address_radix)
            is_word[marks + side] = False
            tokens = tokens.picked(is_word)
            starts = np.append(starts, np.cumsum(is_word)[marks])
            addresses = np.append(addresses, stated)
            leaps = np.diff(addresses - starts, prepend=addresses[0] - 1) != 0
            starts, addresses = starts[leaps], addresses[leaps]
        runs = np.split(self._parsed(tokens), starts[1:])
        for address, run in zip(addresses.tolist(), runs, strict=True):
            self._place(address, run)

    def fill(self, first: int, last: int, tokens: Tokens) -> None:
        """The words, again and again, at a range of addresses."""
        if not len(tokens.starts) or last < first:
            raise InputError(f"its range from {first:,} to {last:,} is empty: correct it")
        self._allow(last + 1 - first)
        words = self._parsed(tokens)
        self._place(first, np.tile(words, (last - first) // len(words) + 1)[: last + 1 - first])

    @cached_property
    def numbers(self) -> Integers:
        """From the lowest address to the highest. A later word replaces an earlier one."""
        runs, self._runs = self._runs, []
        if not runs:
            raise InputError("it holds no words")
        spans = sorted((address, address + len(run)) for address, run in runs)
        first = end = spans[0][0] if self.depth is None else 0
        unwritten = 0
        for start, stop in spans:
            if start > end and self.depth is None:
                raise InputError(
                    f"no word is at @{end:X}, a gap in the signal: fill it in, or cut the signal"
                )
            unwritten, end = unwritten + max(start - end, 0), max(end, stop)
        self._allow(unwritten)
        if unwritten:
            self._notes.append(f"Took {unwritten:,} addresses that have no word for 0.")
        if first:
            self._notes.append(f"The signal starts at its first address, @{first:X}.")
        numbers = np.zeros(end - first, np.int64)
        for address, run in runs:
            numbers[address - first :][: len(run)] = run
        return numbers

    def typed(self, file: DataFile, bits: int | None = None, unsigned: bool = False) -> WordForm:
        """The plainest form of the words, given what the file states about them."""
        channels = whole_number("channels", file.interleaved, 1, MAX_INPUTS)
        if len(self.numbers) % channels:
            raise InputError(
                f"its {len(self.numbers):,} words don't make {channels} channels: check --channels"
            )
        words = find_type(self.numbers, self._spelling, file, bits, unsigned)
        return word_form(file.suffix or ".mem", words, self._spelling)

    def recording(self, file: DataFile, form: WordForm) -> Recording:
        file.notes.extend([f"Read {form.words} words.", *self._notes])
        samples = form.words.values_of(self.numbers).reshape(-1, file.interleaved)
        names = channel_names(file.path.stem, samples.shape[1])
        return Recording(Rows(samples), len(samples), names, forms=(form,))

    def _parsed(self, tokens: Tokens) -> Integers:
        numbers, spelling = tokens.numbers(self.radix)
        self._spelling |= spelling
        return numbers

    def _place(self, address: int, run: Integers) -> None:
        self._next = address + len(run)
        if address < 0 or (self.depth is not None and self._next > self.depth):
            outside = address if address < 0 else self._next - 1
            raise InputError(f"the address {outside:,} lies outside its memory: correct it")
        if len(run):
            self._runs.append((address, run))

    def _allow(self, words: int) -> None:
        self._filled += words
        if self._filled > MAX_FILLED:
            raise InputError(
                f"its ranges and gaps pass {MAX_FILLED:,} words: correct its addresses"
            )
