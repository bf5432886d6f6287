"""Rates, gaps, intervals and verdicts: chapter 1."""

from faircode.metrics._describe import describe_findings
from faircode.metrics._findings import gap_findings
from faircode.metrics._impact import impact_ratios
from faircode.metrics._means import mean_gaps
from faircode.metrics._rates import group_gaps, group_rates
from faircode.metrics._sweep import threshold_sweep

__all__ = [
    "describe_findings",
    "gap_findings",
    "group_gaps",
    "group_rates",
    "impact_ratios",
    "mean_gaps",
    "threshold_sweep",
]
