"""The ways to schedule a learner in hardware: what each can take, and how late it learns."""

from dataclasses import dataclass
from typing import Literal

from adaline.spec.rules import Rule

SAMPLES_PER_CLOCK = (1, 2, 4)


@dataclass(frozen=True)
class Architecture:
    """The cores check their own pipelines against `update_delay`."""

    name: Literal["direct", "folded", "pipelined", "lookahead"]
    has_lanes: bool = False
    has_wide_beats: bool = False  # it can take several samples a clock
    tree_radix: int = 0  # terms that one stage of the adder tree takes; 0 for no pipeline
    other_stages: int = 0  # in the learning loop, less one: a loop of one register has no delay
    looks_ahead: bool = False  # it corrects each error for the updates that are still on their way

    @property
    def learns_late(self) -> bool:
        return bool(self.tree_radix) and not self.looks_ahead

    def tree_depth(self, terms: int) -> int:
        depth = 0
        while self.tree_radix**depth < terms:
            depth += 1
        return depth

    def update_delay(
        self, fan_in: int, beat: int, is_complex: bool, decides: bool, blind: bool, on_ring: bool
    ) -> int:
        """In beats of so many samples, of a core that learns online."""
        if not self.tree_radix:
            return 0
        # Each of the two complex products takes a stage to join its real ones. The blind error is
        # found beside the slicer's, and takes longer.
        criterion = 5 + on_ring if blind else 2 + 2 * on_ring if decides else 0
        trees = self.tree_depth(fan_in) + self.tree_depth(beat)  # of terms, and of changes
        return trees + self.other_stages + 2 * is_complex + criterion

    def refusal(
        self, rule: Rule, lanes: int, taps: int, leak: float, online: bool, hum: float
    ) -> str | None:
        """Why it can't be built with these settings, and the nearest core that can."""
        if lanes > 1 and not self.has_lanes:
            return f"{self.name} has no lanes: use --arch folded, or leave --lanes out"
        if rule.is_madaline and self.tree_radix:
            return f"{self.name} takes no MADALINE: use --arch direct or folded"
        if hum and self.tree_radix:
            return f"{self.name} has no oscillator for --hum: use --arch direct or folded"
        if rule.is_guarded and self.tree_radix:
            return f"{self.name} takes no {rule.name}: use --arch direct or folded, or --rule nlms"
        if self.looks_ahead and not online:
            return f"{self.name} learns online: --arch pipelined is exact for this"
        if self.looks_ahead and (leak or not taps or not rule.is_lms):
            return (
                f"{self.name} takes filters with the lms rule and no leak: "
                "use --arch direct (exact) or pipelined (delayed)"
            )
        return None


ARCHITECTURES: dict[str, Architecture] = {
    architecture.name: architecture
    for architecture in (
        Architecture("direct"),
        Architecture("folded", has_lanes=True),
        Architecture("pipelined", has_wide_beats=True, tree_radix=2, other_stages=8),
        Architecture("lookahead", tree_radix=3, other_stages=10, looks_ahead=True),
    )
}
