"""The one place where a column of someone's file becomes yeses and noes, or numbers."""

import re
from collections.abc import Iterable
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from faircode import _checks
from faircode._checks.rows import is_blank
from faircode._checks.spellings import usually_unknown
from faircode._checks.types import Label
from faircode._checks.values import spelling

_ANSWERS = dict.fromkeys(["1", "yes", "y", "true", "t"], "1")
_ANSWERS |= dict.fromkeys(["0", "no", "n", "false", "f"], "0")
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_DECORATION = re.compile(r"^([+-]?)[$€£¥]?\s*(.*?)\s*[$€£¥]?$", re.DOTALL)
# By decimal mark: a number with a mark between its thousands, as in 1,107.50 or 1.107,50.
_GROUPED = {
    decimal: re.compile(
        rf"[+-]?[1-9]\d{{0,2}}([{marks}]\d{{2,3}})*[{marks}]\d{{3}}([{decimal}]\d*)?"
    )
    for decimal, marks in {".": r",\s'’", ",": r".\s'’"}.items()
}


def place(column: pd.Series, at_fault: Any) -> str:
    where = "on line" if column.index.name == "line" else "in row"
    return f"{where} {column.index[np.argmax(at_fault)]}"


def refuse_blanks(column: pd.Series, blank: np.ndarray) -> None:
    if blank.any():
        raise ValueError(
            f"Column {column.name!r} is blank or missing in {blank.sum():,} of the rows, the first "
            f"{place(column, blank)}. Fill them in, or remove those rows."
        )


def distinct(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each row's position among the column's values, and those values. A missing one is ""."""
    codes, found = pd.factorize(column)
    values = [value.strip() if isinstance(value, str) else value for value in found.tolist()]
    return codes, values + [""] * bool((codes < 0).any())


def is_missing(value: Any) -> bool:
    return is_blank(value) or (isinstance(value, str) and usually_unknown(value))


def answer(label: Any) -> str:
    """One spelling for each answer: "1" for Yes, Y, True or 1.0, and "0" for their opposites."""
    text = spelling(label)
    whole, _, decimals = text.replace(",", ".").partition(".")
    return (
        text
        if decimals.strip("0") or not whole.lstrip("-").isalnum()
        else _ANSWERS.get(whole, whole)
    )


class Answers(NamedTuple):
    values: np.ndarray  # 1, 0, or 2 for a row that has no answer
    positive: Any
    negative: Any  # None if no row has it


def yes_or_no(column: pd.Series, wanted: Iterable[Label], setting: str) -> Answers:
    """The positive label is the first of ``wanted`` that fits, or else 1, Yes or True."""
    codes, found = distinct(column)
    asked = [answer(label) for label in wanted]
    # "Declined" is an unknown group, but a good answer. It is a blank only beside two others.
    said = {answer(value) for value in found if not is_blank(value)}
    words = {word for word in said if is_missing(word) and word not in asked}
    kept = said - (words if len(said - words) > 1 else words - {"declined", "refused"})
    answers = np.array([answer(value) if answer(value) in kept else "" for value in found])
    labels = {answer(value): value for value in sorted(found, key=str) if answer(value) in kept}
    if len(labels) > 2:
        times = pd.Series(answers[codes]).value_counts(sort=False).drop("", errors="ignore")
        odd = times[::-1].idxmin()
        raise ValueError(
            f"Column {column.name!r} must hold a yes or a no, but has "
            f"{_checks.listed(labels.values())}. The rarest, {labels[odd]!r}, is "
            f"{place(column, answers[codes] == odd)}. If these are scores, give it as the score."
        )
    plain = kept <= {"0", "1"}
    fitting = [word for word in asked if word in ({"0", "1"} if plain else kept)] + ["1"] * plain
    if not fitting:
        raise ValueError(
            f"Column {column.name!r} has the labels {_checks.listed(labels.values())}. Say which "
            f"one is positive, by putting it in {setting}."
        )
    values = np.select([answers == "", answers == fitting[0]], [2, 1], 0).astype(np.int8)
    positive = labels.pop(fitting[0], fitting[0])
    negative = next(iter(labels.values()), None)
    return Answers(values[codes], *(_whole(label) for label in (positive, negative)))


def _whole(label: Any) -> Any:
    return answer(label) if str(label).endswith(".0") else label


def readings(value: Any) -> dict[str, float]:
    """What a cell comes to if the decimal mark is a point, and if it is a comma, where it can."""
    if isinstance(value, Number):
        return dict.fromkeys(".,", float(value))  # type: ignore[arg-type]
    if _PLAIN.fullmatch(text := str(value)) and not _GROUPED[","].fullmatch(text):  # most cells
        return dict.fromkeys("." if "." in text else ".,", float(text))
    text = _DECORATION.sub(r"\1\2", text.strip().replace("−", "-"))
    scale = "e-2" * text.endswith("%")  # exact, where dividing by 100 can be a digit off
    text, found = text.removesuffix("%").rstrip(), {}
    for decimal, other in ".,", ",.":
        digits = re.sub(rf"[{other}\s'’]", "", text) if _GROUPED[decimal].fullmatch(text) else text
        if other not in digits and _PLAIN.fullmatch(number := digits.replace(",", ".") + scale):
            found[decimal] = float(number)
    return found


def numbers(column: pd.Series, advice: str = "", *, fractions: bool = False) -> np.ndarray:
    """In ``fractions``, such as probabilities, no mark can be for thousands."""
    if column.dtype.kind in "biuf":
        single = column.dtype.kind == "f" and column.dtype.itemsize == 4  # its 0.7 must stay 0.7
        array = column.to_numpy("f4" if single else float, na_value=np.nan)
        refuse_blanks(column, np.isnan(array))
    else:
        array = _from_text(column, fractions)
    if (bad := ~np.isfinite(array)).any():
        raise ValueError(
            f"Column {column.name!r} must hold numbers; got {_checks.listed(column[bad][:1])} "
            f"{place(column, bad)}. {advice}".rstrip()
        )
    return array


def _from_text(column: pd.Series, fractions: bool) -> np.ndarray:
    codes, found = distinct(column)
    both = np.array([[r.get(mark, np.nan) for mark in ".,"] for r in map(readings, found)])
    possible = ~np.isnan(both)
    unread = ~possible.any(axis=1)
    if unread.any():
        refuse_blanks(column, np.array([is_missing(value) for value in found])[codes])

    percentages = np.array([str(value).endswith("%") for value in found])
    bare = ~percentages & ~unread & (both != 0).all(axis=1)
    if percentages.any() and bare.any():
        raise ValueError(
            f"Column {column.name!r} has a percentage {place(column, percentages[codes])} and a "
            f"number with no % sign {place(column, bare[codes])}. Write them all one way."
        )
    if fractions:
        return np.fmin(*both.T)[codes]
    # 1.107 is a thousand or so, unless other cells show the point to be a decimal one.
    ambiguous = possible.all(axis=1) & (both[:, 0] != both[:, 1])
    shown = possible[possible.sum(axis=1) == 1].any(axis=0)
    if ambiguous.any() and shown.sum() != 1:
        small, large = sorted(both[codes[ambiguous[codes].argmax()]])
        raise ValueError(
            f"Column {column.name!r} holds {column[ambiguous[codes]].iloc[0]} "
            f"{place(column, ambiguous[codes])}, whose mark may be for thousands or decimals. Save "
            f"the numbers as in {large:g} if you mean that, or else as in {small:.4f}."
        )
    return np.where(ambiguous, both[:, shown.argmax()], np.fmax(*both.T))[codes]
