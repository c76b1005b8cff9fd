"""The parts that every architecture is built from."""
