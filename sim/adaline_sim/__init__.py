"""Simulation of an exported core against the bit-true model, and the package around the core."""

from typing import TYPE_CHECKING, Any

from adaline_sim.verdict import Mismatch, Verdict

if TYPE_CHECKING:
    from adaline_sim.simulation import simulate

__all__ = ["Mismatch", "Verdict", "simulate"]


def __getattr__(name: str) -> Any:
    # Simulators load this package too, and shouldn't wait for Numba.
    if name == "simulate":
        from adaline_sim.simulation import simulate

        return simulate
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
