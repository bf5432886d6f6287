"""What the scikit-learn estimators share."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array
from sklearn.utils.validation import column_or_1d, validate_data

from faircode import _checks


def two_classes(y: Any, weight: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The two sorted labels, and whether each row has the second."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    labels = _checks.complete("y", y)
    column_or_1d(y, warn=True)
    found = _checks.distinct("y", labels)
    if len({isinstance(v, str) for v in found}) > 1:
        raise ValueError(f"y mixes text and numbers: {_checks.listed(found)}.")
    if scores := [v for v in found if isinstance(v, float) and not v.is_integer()]:
        raise ValueError(
            f"Unknown label type: y holds continuous scores such as {scores[0]:g}, not yes-or-no "
            "values. Threshold them first."
        )
    classes = np.array(sorted(found))
    if len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported; y has the labels {_checks.listed(classes)}."
        )
    second = np.asarray(labels == classes[-1].item(), dtype=bool)
    present = second if weight is None else second[weight > 0]
    if present.all() or not present.any():
        raise ValueError("y holds only one class; both outcomes are needed to fit.")
    return classes, second


def fitting_groups(sensitive_features: Any, y: np.ndarray, sample_weight: Any) -> _checks.Groups:
    groups = _checks.groups(sensitive_features, vet=False)
    if sample_weight is None:
        _checks.refuse_weights_as_groups(groups, y)
    _checks.warn_of_measurements("sensitive_features", groups)
    return groups


def _is_documents(X: Any) -> bool:
    """Whether each row is one text or one record, for a vectorizer to take apart."""
    is_column = isinstance(X, list | tuple) or len(getattr(X, "shape", ())) == 1
    return is_column and isinstance(next(iter(X), None), str | bytes | Mapping)


def features(
    estimator: Any, X: Any, *, reset: bool, numeric: bool = False, sparse: bool = False
) -> Any:
    """X as floats, or else as it came, once its columns are known to be those of fitting."""
    if _checks.is_table(X):
        X = _checks.table("X", X)
    elif not numeric and not _is_documents(X):
        X = check_array(X, sparse and ["csr", "csc"], dtype=None, ensure_all_finite=False)
    columns = X.columns.tolist() if isinstance(X, pd.DataFrame) else None
    X = validate_data(estimator, X, reset=reset, skip_check_array=not numeric, dtype=np.float64)
    if reset:
        estimator._columns = columns
    elif columns and estimator._columns and columns != estimator._columns:
        # scikit-learn compares only names that are text.
        raise ValueError(
            f"X must have the columns {_checks.listed(estimator._columns, 30)}, in that order; "
            f"got {_checks.listed(columns, 30)}."
        )
    return X


def check_target(y: Any) -> None:
    """Refuse missing values in a one-column target, which some models would take in silence."""
    if y is not None and np.asarray(y, dtype=object).shape[1:] == ():
        _checks.complete("y", y)


def check_scoring(
    estimator: Any, X: Any, y: Any, sample_weight: Any, sensitive_features: Any = None
) -> None:
    _checks.aligned(X=X, y=y, sample_weight=sample_weight, sensitive_features=sensitive_features)
    _checks.optional_weights(sample_weight)
    check_target(y)
    # With more classes, a fold of cross-validation may fairly hold one that training lacked.
    if len(classes := getattr(estimator, "classes_", [])) == 2:
        _checks.known("y", _checks.complete("y", y).unique(), classes)
