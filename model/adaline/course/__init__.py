"""A course is a task as one design sees it: scaled, split, and put in training order."""

from collections.abc import Iterator

from adaline.course.signals import SignalCourse
from adaline.course.table import TableCourse
from adaline.data import Signals, Table
from adaline.design import Design
from adaline.stream import Stream

Course = TableCourse | SignalCourse

__all__ = ["Course", "SignalCourse", "TableCourse", "course_for", "training_streams"]


def course_for(design: Design, task: Table | Signals) -> Course:
    bipolar = design.precision is not None and design.precision.input.bipolar
    if isinstance(task, Table):
        return TableCourse(design, task, bipolar)
    return SignalCourse(design, task, bipolar)


def training_streams(design: Design, task: Table | Signals) -> Iterator[Stream]:
    """The design's whole training run on the task, sample for sample, in blocks."""
    return course_for(design, task).streams(design)
