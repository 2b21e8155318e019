"""One self-contained HTML page, for the audits of text classifiers and of tabular models."""

from hf_firo.reporting.blocks import Bars, Code, Curves, Marked, Table
from hf_firo.reporting.report import Report

__all__ = ["Bars", "Code", "Curves", "Marked", "Report", "Table"]
