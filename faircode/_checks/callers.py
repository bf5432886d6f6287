"""The settings of the training call that is running an objective or a loss."""

import sys
from typing import Any


def arguments_of(library: str, *functions: str) -> dict[str, Any]:
    """The arguments and variables of the library's function that called us, or {} if none did.

    LightGBM and Keras tell an objective or a loss nothing of the settings that would silently
    spoil it. This serves to refuse those, to see whether boosting will reach the base rate, and
    to give advice that suits a Pipeline.
    """
    frame: Any = sys._getframe()
    while frame := frame.f_back:
        code, module = frame.f_code, frame.f_globals.get("__name__") or ""
        if code.co_name in functions and module.split(".")[0] == library:
            return dict(frame.f_locals)
    return {}
