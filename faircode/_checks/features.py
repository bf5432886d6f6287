"""Which columns of features are numbers, however they are stored."""

from typing import Any

import pandas as pd

from faircode._checks.messages import listed

# Such as 1,250, 12%, $40 or 0,5. A reader sees a number, but only its owner knows which.
_LIKE_A_NUMBER = r"[-+−($€£\s]*[.,]?\d[\d.,'\s]*[%$€£)]?"


def numbers_as_numbers(name: str, frame: pd.DataFrame) -> pd.DataFrame:
    """The frame, with each column of Decimals or of numbers written as text turned into floats.

    A column whose dtype is category is left alone: its owner has said what it is.
    """
    frame = frame.infer_objects()
    for j, (label, column) in enumerate(frame.items()):
        if pd.api.types.is_string_dtype(column.dtype):
            frame.isetitem(j, _as_numbers(f"{name}[{label!r}]", column))
    return frame


def _as_numbers(name: str, column: pd.Series) -> Any:
    codes, values = pd.factorize(column)
    text = pd.Series(values, dtype=object).map(str).astype(object).str.strip()
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    blank = text.str.lower().isin(["", "nan"])
    if (numbers.notna() | blank).all():
        return numbers.reindex(codes).to_numpy()
    like_numbers = numbers.notna() | text.str.fullmatch(_LIKE_A_NUMBER)
    if like_numbers[~blank].mean() > 0.5:
        raise ValueError(
            f"{name} seems to hold numbers, but {listed(text[numbers.isna() & ~blank], 3)} cannot "
            "be read as such. Write those as plain numbers, or as missing values. If the values "
            'are names of categories, say so with astype("category").'
        )
    return column
