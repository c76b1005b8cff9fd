"""The commands: each parses nothing, calls one job and shows its result."""
