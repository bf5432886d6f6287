"""Measure fairness gaps with honest intervals, and three ways to narrow them."""

from faircode import _moved, benchmark, datasets, plots
from faircode.audit import audit_report, tidy_scores
from faircode.calibration import (
    GroupCalibrator,
    calibration_error,
    calibration_gap,
    calibration_table,
    measure_calibration_by_group,
)
from faircode.counterfactual import (
    CounterfactualAverager,
    DiscriminationMitigator,
    counterfactual_support,
)
from faircode.metrics import (
    describe_findings,
    gap_findings,
    group_gaps,
    group_rates,
    impact_ratios,
    mean_gaps,
    threshold_sweep,
)
from faircode.regularization import (
    FairBoostingClassifier,
    FairLogisticRegression,
    FairPostProcessor,
    LightGBMObjective,
    regularization_path,
)

__version__ = "0.3.0"

__all__ = [
    "CounterfactualAverager",
    "DiscriminationMitigator",
    "FairBoostingClassifier",
    "FairLogisticRegression",
    "FairPostProcessor",
    "GroupCalibrator",
    "LightGBMObjective",
    "audit_report",
    "benchmark",
    "calibration_error",
    "calibration_gap",
    "calibration_table",
    "counterfactual_support",
    "datasets",
    "describe_findings",
    "gap_findings",
    "group_gaps",
    "group_rates",
    "impact_ratios",
    "mean_gaps",
    "measure_calibration_by_group",
    "plots",
    "regularization_path",
    "threshold_sweep",
    "tidy_scores",
]

_moved.keep_old_paths()
