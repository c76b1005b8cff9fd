"""Weights in registers, for the architectures that read all of them in every clock."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from adaline.design import Design
from adaline.formats import Q
from adaline.spec.guard import BACKGROUND, CANDIDATE, FOREGROUND
from adaline_hdl.blocks.host import Host
from adaline_hdl.blocks.update import updated
from adaline_hdl.blocks.weighted_sum import coefficient
from adaline_hdl.netlist import FLAG, Circuit, Words, inline, note, variable


def starting_words(design: Design, layer: int = 0) -> list[int]:
    """A layer's weights at reset, unit by unit."""
    return design.fixed.weight.to_words(design.layer_weights()[layer]).ravel().tolist()


@inline
def _load(registers: Words, words: list[int], dropped: int = 0) -> None:
    note(f"The design's weights, as {registers.format} words.")
    for i in range(registers.count):
        registers[i].next = 0
    for k in [k for k, word in enumerate(words) if word]:
        registers[k].next = words[k] >> dropped


def constant_weights(circuit: Circuit, design: Design, layer: int = 0) -> Words:
    """Registers that only reset ever loads. Synthesis turns them into constants."""
    q, words = design.fixed, starting_words(design, layer)
    name = f"coefficient_{layer + 1}" if layer else "coefficient"
    registers = circuit.words(name, q.coefficient, len(words))

    @circuit.clocked(name)
    def load() -> None:
        """[c_i] Constants, unit by unit, which only reset loads."""
        if circuit.ports.rst:
            _load(registers, words, q.weight.bits - q.coefficient.bits)

    return registers.at_stage(None)


@dataclass(frozen=True)
class WeightBank:
    """The weights, and for batches the coefficients that the sums read until a batch ends."""

    circuit: Circuit
    design: Design
    weights: Words
    seen: Words

    @staticmethod
    def declare(circuit: Circuit, design: Design) -> "WeightBank":
        q, count = design.fixed, design.weight_sets * design.nets * design.fan_in
        weights = circuit.words("weight", q.weight, count, array=True).at_stage(None)
        circuit.weights.append(weights)
        seen = circuit.words("coefficient", q.coefficient, count) if design.batched else weights
        return WeightBank(circuit, design, weights, seen.at_stage(None))

    def learn(
        self,
        enable: Any,
        adapts: Words,
        last: Words | None,
        change_of: Callable[..., Any],
        change_format: Q,
        host: Host | None,
        copies: Words | None = None,
    ) -> None:
        """While `enable`, add `change_of(unit, i)` to the weights of each unit that adapts.

        With `copies`, the units are the two-path rule's sets, and those flagged become the next.
        """
        circuit, design, weights, seen = self.circuit, self.design, self.weights, self.seen
        q, fan_in, words = design.fixed, design.fan_in, starting_words(design) * design.weight_sets

        @inline
        def new_weight(unit: Any, i: Any, overflowed: Any) -> Any:
            weight_change = variable(change_format)
            weight_change[:] = change_of(unit, i)
            return updated(design, weights[unit * fan_in + i], weight_change, overflowed)

        @inline
        def adapt_batch(unit: Any, overflowed: Any) -> None:
            batch_weight = variable(q.weight)
            for i in range(fan_in):
                batch_weight[:] = weights[unit * fan_in + i]
                if adapts[unit]:
                    batch_weight[:] = new_weight(unit, i, overflowed)
                weights[unit * fan_in + i].next = batch_weight
                if last and last[0]:
                    note("The batch ends, so the sums get the new coefficients.")
                    seen[unit * fan_in + i].next = coefficient(batch_weight, q)

        @inline
        def adapt(unit: Any, overflowed: Any) -> None:
            if adapts[unit]:
                for i in range(fan_in):
                    weights[unit * fan_in + i].next = new_weight(unit, i, overflowed)

        @inline
        def adapt_sets(copies: Words, overflowed: Any) -> None:
            note("The foreground's weights come first, then the candidate's and the background's.")
            adapt(FOREGROUND, overflowed)
            adapt(BACKGROUND, None)
            for which in FOREGROUND, CANDIDATE:
                if copies[which]:
                    for i in range(fan_in):
                        weights[which * fan_in + i].next = weights[(which + 1) * fan_in + i]

        @circuit.clocked("weight")
        def learn() -> None:
            """[w_i] The delta rule. The weights go unit by unit, each unit's bias last."""
            overflowed = variable(FLAG) if host else None
            serving = host and host.request and not host.done
            if circuit.ports.rst or (host and serving and host.restarts):
                _load(weights, words)
                if design.batched:
                    _load(seen, words, q.weight.bits - q.coefficient.bits)
            else:
                if copies and enable:
                    adapt_sets(copies, overflowed)
                elif not copies and enable:
                    for unit in range(design.nets):
                        if design.batched:
                            adapt_batch(unit, overflowed)
                        else:
                            adapt(unit, overflowed)
                if host and serving and host.writes:
                    for i in range(design.weight_count):
                        if host.index == i:
                            weights[i].next = host.write_data
                            if design.batched:
                                seen[i].next = coefficient(host.write_data, q)
            if host:
                host.weight_overflowed.next = overflowed
                host.done.next = serving and not circuit.ports.rst
                host.read_data.next = weights[host.index]
