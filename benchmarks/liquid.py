"""liquid-dsp's complex LMS equalizer, called from a C loop. Debian has it as libliquid-dev."""

import ctypes
import subprocess
import tempfile
from pathlib import Path

import numpy as np

# Its block call learns only blind, so the loop is ours. Past the known symbols it decides 16-QAM.
_LOOP = """
#include <complex.h>
#include <liquid/liquid.h>

void equalize(float complex *x, float complex *d, float complex *y, float complex *weights,
              long taps, long per_symbol, long known, long symbols) {
    eqlms_cccf equalizer = eqlms_cccf_create(weights, taps);
    modemcf slicer = modemcf_create(LIQUID_MODEM_QAM16);
    eqlms_cccf_set_bw(equalizer, 0.1f);
    for (long n = 0; n < symbols; n++) {
        for (long k = 0; k < per_symbol; k++) eqlms_cccf_push(equalizer, *x++);
        eqlms_cccf_execute(equalizer, y + n);
        float complex target = d[n];
        if (n >= known) {
            unsigned int code;
            modemcf_demodulate(slicer, y[n], &code);
            modemcf_get_demodulator_sample(slicer, &target);
        }
        eqlms_cccf_step(equalizer, target, y[n]);
    }
    modemcf_destroy(slicer);
    eqlms_cccf_destroy(equalizer);
}
"""


class Liquid:
    """Raises `OSError` if the library, its header or a C compiler is missing."""

    def __init__(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "loop.so")
            build = ["cc", "-O2", "-w", "-shared", "-fPIC", "-xc", "-", "-o", path, "-lliquid"]
            if subprocess.run(build, input=_LOOP, text=True, capture_output=True).returncode:
                raise OSError("cc can't build against liquid-dsp")
            self.loop = ctypes.CDLL(str(path)).equalize

    def equalize(self, x: np.ndarray, d: np.ndarray, taps: int, known: int) -> np.ndarray:
        """An output for each of d, of which it is told the first `known`. All are complex64."""
        y, weights = np.empty_like(d), np.zeros(taps, np.complex64)
        arrays = (ctypes.c_void_p(array.ctypes.data) for array in (x, d, y, weights))
        self.loop(*arrays, *map(ctypes.c_long, (taps, len(x) // len(d), known, len(d))))
        return y
