"""How the labs' checks compare an answer, and what they say when it is wrong."""

import ast
import inspect
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from textwrap import dedent, fill
from typing import Any

import numpy as np
import pandas as pd

# Wide enough for an answer rounded to four places, or a guard such as log(p + 1e-7).
TOLERANCE = 1e-3

_AFTER_AN_ERROR = {
    NameError: "It uses a name that does not exist. Check the spelling, and run the cells above.",
    LookupError: "It asks for a row or a column that this case lacks. Use only the arguments, "
    "and no size or name from the lab's own data.",
    TypeError: "It uses a value of the wrong kind. Keep the arguments as they were given, and "
    "finish any earlier task that this one calls.",
}


def expect(
    function: Callable[..., Any] | None,
    given: Mapping[str, Any],
    wanted: Any,
    mistakes: Mapping[str, Any] | None = None,
    tolerance: float = TOLERANCE,
    *,
    hint: str = "",
    measure: tuple[str, Callable[[Any], Any]] | None = None,
) -> None:
    """Call ``function`` on the values of ``given``, and fail unless it returns ``wanted``.

    ``mistakes`` maps a piece of advice to the wrong result that calls for it, and ``hint`` is what
    to check after any other failure. ``measure`` names a property to compare in the result's place.
    If the task asks for several arrays, give ``wanted`` as a tuple of them.
    """
    if not callable(function):
        raise _failure("Your function is not defined yet. Run the cell above, then this one.")
    hint = hint and f"Things to check: {hint}"
    case = [_line(name, value) for name, value in given.items() if _worth_showing(value)]
    arguments = deepcopy(dict(given))
    try:
        with warnings.catch_warnings(action="ignore"):
            result = function(*arguments.values())
            if isinstance(result, Iterator) and _is_several_arrays(wanted):
                result = list(result)  # the lab unpacks the arrays, so a zip will do
    except Exception as error:
        advice = next(_misused_operators(function, given), "")
        raise _failure(*_explain_error(error, function, advice, hint), "", *case) from None
    if result is None or result is ...:
        raise _failure(
            "Your function returns nothing yet. Replace the ... with code that ends in a return, "
            "run that cell again, then this one. If you have, see that this case reaches a return.",
            "",
            *case,
        )
    for name, value in given.items():
        if _changed(value, arguments[name]):
            raise _failure(f"Your function changed `{name}`. Work on a copy.")

    labels = "expected", "you returned"
    if measure and (numbers := _numbers(result)) is not None:
        try:
            with warnings.catch_warnings(action="ignore"):
                result = measure[1](numbers)
        except (ValueError, TypeError, IndexError):
            advice = f"Your answer is {_size(numbers.shape)}, which is not what the task asks for."
            raise _failure(f"{advice} {hint}", "", *case, _line(labels[1], numbers)) from None
        labels = f"expected {measure[0]}", f"your {measure[0]}"
    if _close(result, wanted, tolerance):
        return
    known = [
        *_misused_operators(function, given),
        *(text for text, wrong in (mistakes or {}).items() if _close(result, wrong, tolerance)),
    ]
    advice = (
        f"Most likely: {known[0]}" if known else _explain_result(result, wanted, tolerance, hint)
    )
    raise _failure(advice, "", *case, *_comparison(labels, wanted, result, tolerance))


def _misused_operators(function: Callable[..., Any], given: Mapping[str, Any]) -> Iterator[str]:
    """These slips give a different wrong result in each place, so we look for them in the code."""
    try:
        tree = ast.parse(dedent(inspect.getsource(function)))
    except (OSError, TypeError, SyntaxError):  # not every function has its source at hand
        return
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    replaced = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    dtypes = {name: getattr(given[name], "dtype", None) for name in given.keys() - replaced}
    for node in ast.walk(tree):
        match node:
            case ast.Compare() if _lacks_brackets(node):
                yield (
                    "Python works out & and | before it compares, so put brackets round each "
                    "comparison: write (a == 0) & b, and not a == 0 & b."
                )
            case ast.UnaryOp(ast.Invert(), ast.Name(name) | ast.Subscript(ast.Name(name))):
                if pd.api.types.is_integer_dtype(dtypes.get(name)):
                    yield (
                        f"`{name}` holds integers, and ~ turns 0 and 1 into -1 and -2. It means "
                        f'"not" only for True and False. Write ({name} == 0) in its place.'
                    )


def _lacks_brackets(comparison: ast.Compare) -> bool:
    """True of `a == 0 & b`, but not of `(a & b) == 0`, whose first side starts after a bracket."""
    first, *middle, last = [comparison.left, *comparison.comparators]
    bare = [
        *middle,
        *([first] if first.col_offset == comparison.col_offset else []),
        *([last] if last.end_col_offset == comparison.end_col_offset else []),
    ]
    return any(isinstance(getattr(side, "op", None), ast.BitAnd | ast.BitOr) for side in bare)


def _explain_error(
    error: Exception, function: Callable[..., Any], advice: str, hint: str
) -> list[str]:
    frames = traceback.walk_tb(error.__traceback__)
    notebook = getattr(function, "__globals__", None)
    own = traceback.StackSummary.extract(step for step in frames if step[0].f_globals is notebook)
    usual = (text for kind, text in _AFTER_AN_ERROR.items() if isinstance(error, kind))
    return [
        f"Your function raised {type(error).__name__}: {error}",
        *(f"It stopped in {step.name}, at: {step.line}" for step in own[-1:] if step.line),
        advice or next(usual, "Call it on the case below in a new cell, and print each step."),
        *filter(None, [hint]),
    ]


def _explain_result(result: Any, wanted: Any, tolerance: float, hint: str) -> str:
    numbers, right, apart = _numbers(result), np.asarray(wanted, float), _is_several_arrays(wanted)
    asked = f"The answer should be {_size(right.shape, apart)}"
    if numbers is not None and _close(numbers.T, right, tolerance):
        return f"Your numbers are right, but rows and columns are swapped. {asked}. {hint}"
    if isinstance(result, Iterator):
        return f"{asked}, and yours can be read only once. Use np.array(list(...)) to keep it."
    if numbers is None or numbers.shape != right.shape:
        found = f"a {type(result).__name__}" if numbers is None else _size(numbers.shape, apart)
        return f"{asked}, and yours is {found}. {hint}"
    if np.isnan(numbers).any() and not np.isnan(right).any():
        return f"Your answer holds nan: look for a mean of no rows, or a missing value. {hint}"
    if np.array_equal(numbers, right.round(2)) and _close(numbers, right, 0.005 + tolerance):
        return "You have rounded too far. Keep at least four decimal places."
    # Near zero, any small number would look like a percentage of the right one.
    scaled = ~np.isclose(numbers, right, 0, tolerance) & (np.abs(right) > 2 * tolerance)
    if _close(np.where(scaled, numbers / 100, numbers), right, tolerance):
        return (
            "Your answer is 100 times too large. Where the task asks for a share, such as 0.25, "
            "do not turn it into a percentage, such as 25."
        )
    return f"We do not know this mistake. Work the case on paper, beside your code. {hint}"


def _is_several_arrays(wanted: Any) -> bool:
    return isinstance(wanted, tuple) and np.ndim(wanted) == 2


def _size(shape: tuple[int, ...], as_separate_arrays: bool = False) -> str:
    if len(shape) == 2 and as_separate_arrays:
        return f"{shape[0]} arrays, each of length {shape[1]}"
    if len(shape) > 1:
        return f"a table of shape {shape}"
    return f"a sequence of length {shape[0]}" if shape else "one number"


def _comparison(labels: tuple[str, str], wanted: Any, result: Any, tolerance: float) -> list[str]:
    numbers, wanted = _numbers(result), np.asarray(wanted, dtype=float)
    lines = [_line(labels[0], wanted), _line(labels[1], result if numbers is None else numbers)]
    if numbers is not None and numbers.shape == wanted.shape and wanted.size > 8:
        place = np.argwhere(~np.isclose(numbers, wanted, 0, tolerance, equal_nan=True))[0]
        ours, theirs = wanted[tuple(place)], numbers[tuple(place)]
        lines.append(f"They first differ at {place}: {ours:.4f} against your {theirs:.4f}")
    return lines


def _failure(*lines: str) -> AssertionError:
    """Set the advice apart from Otter's preamble, and wrap it: JupyterLab would split words."""
    return AssertionError("\n\n" + "\n".join(fill(line, 72) for line in lines))


def _changed(before: Any, after: Any) -> bool:
    if isinstance(before, np.ndarray):
        return repr(before.tolist()) != repr(after.tolist())  # as text, nan equals nan
    if isinstance(before, pd.DataFrame | pd.Series):
        return not before.equals(after)
    return isinstance(before, list | dict) and repr(before) != repr(after)


def _numbers(result: Any) -> np.ndarray | None:
    try:
        return None if isinstance(result, str) else np.asarray(result, dtype=float)
    except (TypeError, ValueError, OverflowError):
        return None


def _close(result: Any, wanted: Any, tolerance: float) -> bool:
    numbers = _numbers(result)
    if numbers is None or numbers.shape != np.shape(wanted):
        return False
    return np.allclose(numbers, wanted, 0, tolerance, equal_nan=True)


def _worth_showing(value: Any) -> bool:
    return bool(value.__doc__) if callable(value) else not isinstance(value, np.random.Generator)


def _line(name: str, value: Any) -> str:
    if callable(value):
        value = value.__doc__
    elif isinstance(value, pd.DataFrame):
        index = "" if value.index.equals(pd.RangeIndex(len(value))) else list(value.index)
        value = f"{value.to_dict('list')}{index and f', on the index {index}'}"
    elif isinstance(value, pd.Series):
        value = value.to_dict()
    with np.printoptions(precision=4, threshold=20, suppress=True):
        shown = np.array2string(value) if isinstance(value, np.ndarray) else value
        return f"{name}: {shown}".replace("\n", "")
