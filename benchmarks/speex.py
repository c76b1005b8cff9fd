"""speexdsp's echo canceller, through ctypes. Debian has it as libspeexdsp1."""

import ctypes
import ctypes.util
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

_SET_SAMPLING_RATE = 24
# A call from Python for each frame would be charged to speexdsp, so a C loop makes them.
_LOOP = """
void cancel(void (*frame)(void *, short *, short *, short *), void *state,
            short *mic, short *far, short *out, long samples, long size) {
    for (long n = 0; n + size <= samples; n += size) frame(state, mic + n, far + n, out + n);
}
"""


class Speex:
    def __init__(self) -> None:
        name = ctypes.util.find_library("speexdsp")
        if name is None:
            raise SystemExit("speexdsp is missing: install libspeexdsp1, or Homebrew's speexdsp")
        self.library = ctypes.CDLL(name)
        self.library.speex_echo_state_init.restype = ctypes.c_void_p
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "loop.so")
            build = ["cc", "-O2", "-shared", "-fPIC", "-xc", "-", "-o", path]
            subprocess.run(build, input=_LOOP, text=True, check=True)
            self.loop = ctypes.CDLL(str(path)).cancel

    def cancel(self, far: np.ndarray, mic: np.ndarray, taps: int, frame: int) -> np.ndarray:
        """What is left of the microphone's signal. All three are int16."""
        state = ctypes.c_void_p(self.library.speex_echo_state_init(frame, taps))
        self.library.speex_echo_ctl(state, _SET_SAMPLING_RATE, ctypes.byref(ctypes.c_int(8000)))
        out = np.zeros_like(mic)
        signals = (ctypes.c_void_p(signal.ctypes.data) for signal in (mic, far, out))
        sizes = ctypes.c_long(len(mic)), ctypes.c_long(frame)
        self.loop(self.library.speex_echo_cancellation, state, *signals, *sizes)
        self.library.speex_echo_state_destroy(state)
        return out

    @staticmethod
    def notched(signal: np.ndarray) -> np.ndarray:
        """Through the notch at 0 Hz that speexdsp puts on the microphone at 8 kHz."""
        radius = 0.9
        last = radius**2 + 0.7 * (1 - radius) ** 2
        return lfilter(radius * np.array([1, -2, 1]), [1, -2 * radius, last], signal)
