"""The built-in examples, each with its credit and the options that it needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from adaline.data import synthetic
from adaline.data.real_sets import shipped
from adaline.data.signals import Signals
from adaline.data.table import Table

_BY_HAND = {"scale": False, "holdout": 0.0}


@dataclass(frozen=True)
class Example:
    name: str
    about: str
    make: Callable[[], Table | Signals]
    credit: str = "Synthetic."
    options: Mapping[str, Any] = field(default_factory=dict)  # defaults for `Options`

    def load(self) -> Table | Signals:
        return replace(self.make(), name=self.name, notes=(f"{self.about}. {self.credit}",))


def _credit(source: str) -> str:
    return f"Data: {source}, as shipped with scikit-learn."


EXAMPLES = {
    example.name: example
    for example in [
        Example(
            "iris",
            "Three species of iris",
            partial(shipped, "iris", "species"),
            _credit("R. A. Fisher, 1936"),
        ),
        Example(
            "wine",
            "Three cultivars, by their wine's chemistry",
            partial(shipped, "wine", "cultivar"),
            _credit("M. Forina and others, UCI"),
        ),
        Example(
            "breast-cancer",
            "Benign or malignant, by cell nuclei",
            partial(shipped, "breast_cancer", "diagnosis"),
            _credit("W. Wolberg, N. Street and O. Mangasarian, UCI"),
        ),
        Example(
            "digits",
            "Handwritten digits, 8 × 8",
            partial(shipped, "digits", "digit"),
            _credit("E. Alpaydin, UCI"),
        ),
        Example(
            "diabetes",
            "The disease's progress after a year",
            partial(shipped, "diabetes", "progression", classify=False),
            _credit("Efron, Hastie, Johnstone and Tibshirani, 2004"),
        ),
        Example(
            "and",
            "AND of two ±1 inputs",
            lambda: synthetic.logic(2, lambda count: count == 2),
            options=_BY_HAND,
        ),
        Example("xor", "XOR of two ±1 inputs", lambda: synthetic.parity(2), options=_BY_HAND),
        Example("parity", "Parity of three ±1 inputs", synthetic.parity, options=_BY_HAND),
        Example("moons", "Two interlocking half circles", synthetic.moons),
        Example(
            "batch-table",
            "Four points for the batch delta rule by hand",
            synthetic.batch_table,
            "After Leo Mauro's lecture notes, 2004.",
            _BY_HAND
            | {"step": 0.05, "update": "batch", "epochs": 33, "init": 0.1, "shuffle": False},
        ),
        Example(
            "least-squares",
            "Three patterns whose best weights are 3, −2, −2",
            synthetic.least_squares_table,
            options=_BY_HAND | {"bias": False},
        ),
        Example("echo", "Line echo of noise in bursts", synthetic.echo, options={"taps": 32}),
        Example(
            "double-talk",
            "Line echo, and a second talker from 2 to 4 s",
            synthetic.double_talk,
            options={"taps": 32},
        ),
        Example("hum", "Pulses under 50 Hz hum", synthetic.hum, options={"taps": 1}),
        Example(
            "mains",
            "Pulses under hum at 50.1 Hz, with no reference",
            synthetic.mains,
            options={"hum": 50},
        ),
        Example(
            "equalizer",
            "±1 symbols through a raised-cosine channel",
            synthetic.equalizer,
            options={"taps": 11, "delay": 7},
        ),
        Example(
            "qam",
            "16-QAM through echoes, with a preamble of 1,000 symbols",
            synthetic.qam,
            options={"constellation": "16qam", "taps": 11},
        ),
        Example(
            "blind-qpsk",
            "QPSK at 2 samples a symbol, with no training symbols",
            synthetic.blind_qpsk,
            options={"constellation": "qpsk", "samples_per_symbol": 2, "taps": 14},
        ),
        Example(
            "backplane",
            "PAM4 with a long tail, for feedback taps",
            synthetic.backplane,
            options={"constellation": "pam4", "taps": 5, "feedback_taps": 3},
        ),
    ]
}
