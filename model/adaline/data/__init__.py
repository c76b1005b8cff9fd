"""What a learner learns from: tables and signals, out of files, arrays or built-in examples."""

from adaline.data.signals import Recording, Signals
from adaline.data.table import Table

__all__ = ["Recording", "Signals", "Table"]
