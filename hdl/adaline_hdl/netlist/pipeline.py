"""Stages of a datapath that keep their operands in step, so that no delay is counted by hand."""

import copy
from collections.abc import Callable
from typing import Any

from adaline_hdl.netlist.circuit import Circuit
from adaline_hdl.netlist.flatten import Function, inline
from adaline_hdl.netlist.wires import FLAG, Format, Words


class Pipeline:
    """Each stage is a register that loads while `enable`. With no enable, it is plain logic.

    Where operands `stay` until the last stage is done, none is delayed to meet another.
    Without `clears_data`, reset clears only flags and `running` stages: the rest are loaded before
    they are valid.
    """

    def __init__(
        self, circuit: Circuit, enable: Any = None, stay: bool = False, clears_data: bool = True
    ) -> None:
        self.stay, self.clears_data = stay, clears_data
        self.circuit = circuit
        self.enable = enable
        self.registered = enable is not None
        self._delayed: dict[Words, list[Words]] = {}

    def part(self, name: str) -> "Pipeline":
        """The same pipeline, for one of several datapaths: its names begin with this one."""
        part = copy.copy(self)
        part.circuit = self.circuit.part(name)
        return part

    def stage(
        self,
        name: str,
        format: Format,
        shape: int | tuple[int, int],
        *operands: Any,
        about: str = "",
    ) -> Callable[[Function], Words]:
        """Decorate a formula, which takes an index (or a row and a column), then the operands.

        `about`, or else the formula's docstring, becomes the comment in the HDL.
        """

        def build(formula: Function) -> Words:
            stage, aligned = self.align(*operands)
            rows, columns = shape if isinstance(shape, tuple) else (1, shape)
            words = self.circuit.words(name, format, rows * columns)
            value = inline(formula)

            @inline
            def assign() -> None:
                for j in range(rows):
                    for i in range(columns):
                        index = (j, i) if isinstance(shape, tuple) else (i,)
                        words[j * columns + i].next = value(*index, *aligned)

            self.drive(words, assign, about or formula.__doc__)
            return words.at_stage(stage + self.registered)

        return build

    def running(
        self, name: str, format: Format, count: int, valid: Words, *operands: Any
    ) -> Callable[[Function], Words]:
        """A stage with memory: its formula takes the index, its last valid value, the operands."""

        def build(formula: Function) -> Words:
            stage, (counts, *aligned) = self.align(valid, *operands)
            state = self.circuit.words(name, format, count)
            steady = [each and each.at_stage(None) for each in (state, *aligned)]
            latest = Pipeline(self.circuit).stage(f"{name}_next", format, count, *steady)(formula)
            enable = self.enable if self.registered else True

            @inline
            def keep() -> None:
                if counts[0]:
                    for i in range(count):
                        state[i].next = latest[i]

            Pipeline(self.circuit, enable).drive(
                state, keep, f"[state] Keeps {name}_next from each valid sample."
            )
            return state.at_stage(stage + 1) if self.registered else latest.at_stage(stage)

        return build

    def copy(self, name: str, source: Words, about: str) -> Words:
        """The same words, a stage later, in registers of their own."""

        @self.stage(name, source.format, source.count, source, about=about)
        def copied(i: Any, source: Words) -> Any:
            return source[i]

        return copied

    def gated(self, name: str, flag: Words, condition: Any) -> Words:
        """The flag while the condition holds, at the flag's own stage."""

        about = f"[flow] {flag.name}, but only while {condition} is high."

        @Pipeline(self.circuit).stage(name, FLAG, 1, flag, about=about)
        def both(_: Any, flag: Words) -> Any:
            return flag[0] and condition

        return both

    def drive(self, words: Words, assign: Function, summary: str | None = None) -> None:
        """Add the process in which the inline function `assign` sets these words."""
        enable, registered = self.enable, self.registered
        reset = (self.clears_data or words.format is FLAG) and self.circuit.ports.rst

        def process() -> None:
            if registered and reset:
                for i in range(words.count):
                    words[i].next = False if words.format is FLAG else 0
            elif not registered or enable:
                assign()

        process.__doc__ = summary or assign.__doc__
        (self.circuit.clocked if registered else self.circuit.combinational)(words.name)(process)

    def align(self, *operands: Any) -> tuple[int, list[Any]]:
        """Delay all operands to the stage of the latest. None stands for an unused operand."""
        stages = [each.stage for each in operands if each is not None and each.stage is not None]
        stage = max(stages, default=0)
        return stage, [each if self.stay else each and self.delay(each, stage) for each in operands]

    def delay(self, words: Words, stage: int) -> Words:
        """These words as they reach a later stage."""
        if words.stage is None:
            return words
        assert stage >= words.stage, f"{words.name} isn't ready by stage {stage}"
        copies = self._delayed.setdefault(words, [words])
        missing = stage - words.stage + 1 - len(copies)
        if missing > 0:
            part = f"_{words.offset}" if words.offset else ""
            line = self.history(f"{words.name}{part}_until_{stage}", copies[-1], missing)
            first = stage - missing + 1
            copies += [
                line.part(age * words.count, words.count).at_stage(first + age)
                for age in range(missing)
            ]
        return copies[stage - words.stage]

    def history(self, name: str, source: Words, depth: int) -> Words:
        """The source's last `depth` values, newest first."""
        count = source.count
        line = self.circuit.words(name, source.format, depth * count)

        @inline
        def shift() -> None:
            for i in range(count):
                line[i].next = source[i]
            for age in range(1, depth):
                for i in range(count):
                    line[age * count + i].next = line[(age - 1) * count + i]

        ago = "A stage" if depth == 1 else f"1 to {depth} stages"
        self.drive(
            line, shift, f"[state] {ago} later: {source.name}, kept in step with its sample."
        )
        return line.at_stage(source.stage)
