"""Training step by step, to set beside a hand calculation."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from adaline.course import course_for
from adaline.data import Signals, Table
from adaline.design import Design
from adaline.errors import InputError
from adaline.learner import Learner
from adaline.parts import as_parts, from_rows, part_names


def trace(design: Design, task: Table | Signals) -> tuple[list[str], Iterator[list[Any]]]:
    """A header, and a row for each sample of the design's training run, in the learner's units.

    Nets and errors are those before the update, and weights those after it. In a batch the weights
    are the running sum, which the nets see from the next batch on.
    """
    if design.learning_rule.is_layered:
        raise InputError("Rule II's trial flips can't be traced: use Rule I, or leave --trace out")
    course = course_for(design, task)
    inputs = list(design.features or _numbered("x", design.inputs))
    taps = [f"{name}[{tap}]" for name in inputs for tap in design.lags]
    symbols, units = _numbered("symbol", design.outputs), design.nets // design.parts
    taps += [f"{name}[{back + 1}]" for name in symbols for back in range(design.feedback_taps)]
    weights = [f"w {name}" for name in taps or inputs] + ["bias"] * design.bias
    if units > 1:
        weights = [f"unit {unit + 1} {name}" for unit in range(units) for name in weights]
    results = _numbered("net", units) + _numbered("error", units)
    if design.samples_per_symbol > 1:
        ages = range(design.samples_per_symbol)[::-1]
        inputs = [f"{name}[{age}]" for age in ages for name in inputs]
    names = [*inputs[: design.port_inputs], *_numbered("target", design.outputs), *results]
    header = ["epoch", "sample", *part_names([*names, *weights], design.is_complex)]

    def rows() -> Iterator[list[Any]]:
        learner, seen, q = Learner(design), 0, design.precision
        for stream in course.streams(design):
            values = stream.inputs if q is None else q.input.to_reals(stream.inputs)
            for n in range(len(stream)):
                nets, errors = learner.nets_and_errors(stream[n : n + 1])
                words = np.concatenate((stream.targets[n], nets[0], errors[0]))
                outputs = words if q is None else q.output.to_reals(words)
                learned = as_parts(from_rows(learner.real_weights, design.is_complex))
                numbers = np.concatenate((values[n], outputs, learned.ravel()))
                epoch, sample = divmod(seen + n, len(course))
                yield [epoch + 1, sample + 1, *numbers.tolist()]
            seen += len(stream)

    return header, rows()


def _numbered(name: str, count: int) -> list[str]:
    return [name] if count == 1 else [f"{name} {n + 1}" for n in range(count)]
