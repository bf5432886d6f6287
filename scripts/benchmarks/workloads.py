"""Seeded, made-up inputs of any size, and the Adult features."""

from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from scipy.special import expit

from faircode import DiscriminationMitigator, audit_report
from faircode.audit import Report
from faircode.benchmark import load_audit

GROUPS = np.array(["north", "south", "east", "west", "islands", "abroad"])


def scores(n: int) -> tuple[np.ndarray, np.ndarray, pd.Series]:
    """Outcomes, calibrated scores, and six groups named in text."""
    rng = np.random.default_rng(0)
    codes = rng.integers(len(GROUPS), size=n)
    p = expit(rng.normal(0.2 * codes - 0.5, 1.5))
    return (rng.random(n) < p).astype(int), p, pd.Series(GROUPS[codes])


def score_table(n: int) -> pd.DataFrame:
    """The same, as a table for every check of a report."""
    y, p, region = scores(n)
    sex = np.random.default_rng(1).choice(["Female", "Male"], n)
    return pd.DataFrame({"region": region, "sex": sex, "score": p.round(6), "repaid": y})


def report(table: pd.DataFrame, probability: bool = True, **more: Any) -> Report:
    columns: dict[str, Any] = {"groups": ["region", "sex"], "score": "score", "outcome": "repaid"}
    columns |= more
    return audit_report(table, yes_is="benefit", threshold=0.5, probability=probability, **columns)


def features(n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Twenty correlated features that differ between two groups, outcomes, and the groups."""
    rng = np.random.default_rng(0)
    group = rng.random(n) < 0.35
    X = rng.normal(size=(n, 20)) + rng.normal(size=(n, 1)) + 0.3 * group[:, None]
    X /= X.std(axis=0)
    return X, (rng.random(n) < expit(X @ np.linspace(-0.4, 0.6, 20) - 1)).astype(int), group


def whole_adult(width: str) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    """The Benefits Denial rows, with the "core" or the "wide" features."""
    audit = load_audit("Benefits Denial")
    left_out = ["sex", "race", "fnlwgt", "native_country", "income"]
    wide = pd.get_dummies(audit.df.drop(columns=left_out), drop_first=True, dtype=float)
    return audit.X if width == "core" else wide, audit.y, audit.masks["sex"]


def adult(width: str) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    """The training rows of those."""
    train = load_audit("Benefits Denial").idx_train
    return tuple(part.iloc[train] for part in whole_adult(width))


def scored_by_lightgbm(n: int, n_regions: int = 5, n_trees: int = 20) -> tuple[pd.DataFrame, Any]:
    """Rows with two categorical protected columns, and a model trained on the first of them."""
    rng = np.random.default_rng(0)
    df = pd.DataFrame(rng.normal(size=(n, 8)), columns=list("abcdefgh"))
    sex, region = rng.integers(2, size=n), rng.integers(n_regions, size=n)
    y = rng.random(n) < expit(df.sum(axis=1) / 2 + sex - region % 3)
    df["sex"] = pd.Categorical.from_codes(sex, ["F", "M"])
    df["region"] = pd.Categorical.from_codes(region, [f"r{i}" for i in range(n_regions)])
    settings = {"objective": "binary", "verbose": -1}
    return df, lightgbm.train(settings, lightgbm.Dataset(df[:20_000], y[:20_000]), n_trees)


def averaged(df: pd.DataFrame, model: Any) -> pd.DataFrame:
    config = {"protected_class_features": ["sex", "region"]}
    return DiscriminationMitigator(df, model, config, df[:20_000], progress=False).predictions()
