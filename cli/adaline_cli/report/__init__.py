"""One self-contained HTML page about a design, the verdict first."""

from adaline_cli.report.page import report_html

__all__ = ["report_html"]
