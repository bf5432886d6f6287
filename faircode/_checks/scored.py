"""The four inputs of any function that measures a score by group, checked together."""

import numpy as np

from faircode._checks.grouping import Groups
from faircode._checks.rows import aligned
from faircode._checks.spellings import audited_groups
from faircode._checks.types import GroupColumns, Label, Labels, Probabilities, Weights
from faircode._checks.values import binary, optional_weights, probabilities


def scored_rows(
    y_true: Labels,
    y_prob: Probabilities,
    sensitive_features: GroupColumns,
    sample_weight: Weights | None,
    pos_label: Label | None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None, Groups]:
    """Each row's outcome, probability, weight and group."""
    aligned(
        y_true=y_true,
        y_prob=y_prob,
        sensitive_features=sensitive_features,
        sample_weight=sample_weight,
    )
    (y,) = binary(pos_label, y_true=y_true)
    p, weight = probabilities("y_prob", y_prob), optional_weights(sample_weight)
    return y, p, weight, audited_groups(sensitive_features).groups
