"""Runs exported cores in simulators and holds them to the bit-true model."""
