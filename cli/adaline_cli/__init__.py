"""The `adaline` command, its plots and its report."""
