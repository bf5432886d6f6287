"""The combinations of protected values to average over, and how often each occurs."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from faircode import _checks
from faircode._checks.types import Label

MAX_COMBINATIONS = 10_000
MAX_VALUES = 250  # of one feature: room for countries or years of age, not for a measurement


class Combinations:
    """Combinations of the values seen in some frames, in the dtypes of the first frame.

    The last frame is the population: its frequencies fill in whatever the user does not give.

    Attributes
    ----------
    levels
        Each feature's distinct values, such as ``{"sex": ["F", "M"], "age": ["old", "young"]}``.
    codes
        A row for each combination, of positions in ``levels``: ``[1, 0]`` is an old man.
    values
        The same as values: for each feature, a Series with an item for each combination.
    population_rows
        The number of the combination that each row of the population has.
    frequency
        Each combination's share of the population.
    """

    def __init__(
        self,
        frames: Mapping[str, pd.DataFrame],
        protected: list[Any],
        which: str,
        weight: np.ndarray | None = None,
    ) -> None:
        _checks.choice("combinations", which, ["all", "observed"])
        for name, frame in frames.items():
            _checks.has_columns(name, frame, protected)
        _refuse_too_many(frames, protected, which)

        features = {feature: _pooled_values(frames, feature) for feature in protected}
        self.levels = {feature: found.labels for feature, found in features.items()}
        if which == "all":
            self.codes, combination_of_row = _every_combination(list(features.values()))
            possible = _possible(features, self.codes)
            self.codes = self.codes[possible]
            combination_of_row = (np.cumsum(possible) - 1)[combination_of_row]
        else:
            self.codes, combination_of_row = _observed_combinations(list(features.values()))
        _refuse_past_limit(len(self.codes), "")

        first, population = next(iter(frames.values())), list(frames.values())[-1]
        self.values = {
            feature: _typed(feature, labels, first[feature].dtype).take(codes)
            for (feature, labels), codes in zip(self.levels.items(), self.codes.T, strict=True)
        }
        self.population_rows = combination_of_row[-len(population) :]
        counts = np.bincount(self.population_rows, weight, len(self.codes))
        self.frequency = counts / counts.sum()

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def index(self) -> pd.Index:
        index = pd.MultiIndex(list(self.levels.values()), self.codes.T, names=list(self.levels))
        return index if index.nlevels > 1 else index.get_level_values(0)

    def require_variety(self, advice: str) -> None:
        if constant := [name for name, labels in self.levels.items() if len(labels) < 2]:
            raise ValueError(
                f"There is nothing to average over: {_checks.listed(constant)} takes only one "
                f"value in these rows. {advice}"
            )

    def uniform(self) -> np.ndarray:
        return np.full(len(self), 1 / len(self))


def _pooled_values(frames: Mapping[str, pd.DataFrame], feature: Label) -> _checks.Groups:
    """One feature's values in all the frames, and a code for each row, frame after frame."""
    parts = [_checks.levels(f"{name}[{feature!r}]", f[feature]) for name, f in frames.items()]
    labels = _checks.levels("", [label for part in parts for label in part.labels]).labels
    _checks.warn_of_spellings(f"Column {feature!r}", labels)
    position = {label: i for i, label in enumerate(labels)}  # where True is 1, unlike in an Index
    codes = [np.array([position[label] for label in part.labels])[part.codes] for part in parts]
    return _checks.Groups(np.concatenate(codes), labels)


def _every_combination(features: Sequence[_checks.Groups]) -> tuple[np.ndarray, np.ndarray]:
    """The codes of the whole grid of values, and each row's place in it."""
    grid = np.array(list(itertools.product(*(range(len(found.labels)) for found in features))))
    place = np.zeros(len(features[0].codes), dtype=np.intp)
    for codes, labels in features:
        place = place * len(labels) + codes
    return grid, place


def _observed_combinations(features: Sequence[_checks.Groups]) -> tuple[np.ndarray, np.ndarray]:
    """The codes of the combinations that some row has, and each row's place among them."""
    place = np.zeros(len(features[0].codes), dtype=np.intp)
    for codes, labels in features:  # renumbered at each step, so that nothing overflows
        place = pd.factorize(place * len(labels) + codes, sort=True)[0]
    observed = np.empty((place.max() + 1, len(features)), dtype=np.intp)
    observed[place] = np.column_stack([found.codes for found in features])
    return observed, place


def _typed(feature: Label, labels: pd.Index, dtype: Any) -> pd.Series:
    """The labels in the column's own dtype, with every category that it had."""
    if len({isinstance(v, str) for v in labels}) > 1:
        raise ValueError(f"Column {feature!r} mixes text and numbers: {_checks.listed(labels)}.")
    if isinstance(dtype, pd.CategoricalDtype):
        extra = labels[~labels.isin(dtype.categories)]
        if len(extra):
            dtype = pd.CategoricalDtype(dtype.categories.append(extra).rename(None), dtype.ordered)
    typed = pd.Series(labels.tolist(), dtype=object).astype(dtype)
    changed = [a for a, b in zip(labels, typed.tolist(), strict=True) if a != b]
    if changed:
        raise ValueError(
            f"Column {feature!r} is {dtype} and cannot hold {_checks.listed(changed)}."
        )
    return typed


def _possible(features: Mapping[Any, _checks.Groups], grid: np.ndarray) -> np.ndarray:
    """Which combinations a person could have, if some of the columns are one-hot codes."""
    dummies = {name: f.codes for name, f in features.items() if f.labels.tolist() == [0, 1]}
    is_on, possible = dict(zip(features, grid.T, strict=True)), np.ones(len(grid), dtype=bool)
    pairs = itertools.combinations(dummies, 2)
    exclusive = [(a, b) for a, b in pairs if not (dummies[a] & dummies[b]).any()]
    for a, b in exclusive:
        possible &= is_on[a] + is_on[b] < 2
    names = [name for name in dummies if any(name in pair for pair in exclusive)]
    for name in names:  # if no column of a variable was dropped, one of them must be on
        variable = {each for pair in exclusive if name in pair for each in pair}
        if np.any([dummies[each] for each in variable], axis=0).all():
            possible &= np.any([is_on[each] for each in variable], axis=0)
    if names:
        _checks.warn(
            f"{_checks.listed(names, 50)} look like one-hot codes, so combinations that nobody"
            " could have, such as two of them at once, are left out. Any shares that you give them"
            ' must agree. Pass combinations="observed" to use only the combinations that occur.'
        )
    return possible


def _refuse_too_many(frames: Mapping[str, pd.DataFrame], protected: list[Any], which: str) -> None:
    sizes = {
        feature: len(set().union(*(f[feature].dropna().unique().tolist() for f in frames.values())))
        for feature in protected
    }
    total = math.prod(sizes.values())
    detail = " (" + ", ".join(f"{name!r} has {n:,} values" for name, n in sizes.items()) + ")"
    if which == "all" or max(sizes.values()) > MAX_VALUES:
        _refuse_past_limit(total, detail, max(sizes.values()))


def _refuse_past_limit(total: int, detail: str, widest: int = 0) -> None:
    if total > MAX_COMBINATIONS or widest > MAX_VALUES:
        raise ValueError(
            f"The protected features make {total:,} combinations{detail}. The limit is "
            f"{MAX_COMBINATIONS:,} combinations, and {MAX_VALUES} values of one feature. "
            "Cut a continuous column into bands, and train the model on those."
        )
