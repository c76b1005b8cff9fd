"""Talking to a running bench: vectors go down one pipe, and its findings come up another."""

import os
import re
import select
import subprocess
from collections import deque

_MISMATCH = re.compile(r"mismatch: sample (\d+) +(\w+)\[(\d+)\] core (\w+) model (\w+)")
_SUMMARY = re.compile(r"(PASS|FAIL)((?: \w+ \d+)+)")


class Conversation:
    """Feeds a bench and reads it at once, so that neither side can block the other."""

    def __init__(self, process: "subprocess.Popen[bytes]", timeout: float) -> None:
        assert process.stdin and process.stdout
        self._stdin, self._stdout = process.stdin, process.stdout
        os.set_blocking(self._stdin.fileno(), False)
        self._timeout = timeout
        self._unfinished_line = b""
        self.ended = False
        self.reports = 0
        self.reached = 0
        self.mismatch: tuple[str, ...] | None = None  # the first, as the bench printed it
        self.fault: str | None = None
        self.passed = False
        self.counts: dict[str, int] = {}
        self.other_lines: deque[str] = deque(maxlen=50)

    def send(self, vectors: bytes) -> None:
        unsent = memoryview(vectors)
        while unsent and not self.ended:
            if self._listen(sending=True):
                try:
                    unsent = unsent[self._stdin.write(unsent) or 0 :]
                except BrokenPipeError:
                    self.wait_for_end()

    def wait_for_report(self, count: int) -> None:
        while self.reports < count and not self.ended:
            self._listen()

    def wait_for_end(self) -> None:
        self._stdin.close()
        while not self.ended:
            self._listen()

    def _listen(self, sending: bool = False) -> bool:
        """Wait until the bench speaks or has room for more, and return whether it has room."""
        writers = [self._stdin] * sending
        readable, writable, _ = select.select([self._stdout], writers, [], self._timeout)
        if readable:
            chunk = self._stdout.read(1 << 16)
            *lines, rest = (self._unfinished_line + chunk).split(b"\n")
            self._unfinished_line = rest[-1000:]
            self.ended = not chunk
            for line in [*lines, rest] if self.ended else lines:
                self._note(line.decode(errors="replace").strip())
        elif not writable:
            self.fault = f"sample {self.reached} or later: simulated time stands still"
            self.ended = True
        return bool(writable) and not self.ended

    def _note(self, line: str) -> None:
        if line.startswith("reached sample "):
            self.reports += 1
            self.reached = int(line.split()[-1])
        elif line.startswith("fault: "):
            self.fault = self.fault or line.removeprefix("fault: ")
        elif match := _MISMATCH.fullmatch(line):
            self.mismatch = self.mismatch or match.groups()
        elif not self.counts and (match := _SUMMARY.fullmatch(line)):
            words = match[2].split()
            self.passed = match[1] == "PASS"
            self.counts = dict(zip(words[::2], map(int, words[1::2]), strict=True))
        else:
            self.other_lines.append(line)
