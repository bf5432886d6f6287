"""Module paths that released programs import, or that pickles name, and where each now leads."""

import importlib
import sys

MOVED = {
    "averager": "counterfactual._averager",
    "findings": "metrics",
    "objectives": "regularization._lightgbm",
    "recalibration": "calibration._recalibration",
    "score_file": "audit._score_file",
    "_audits": "benchmark._audits",
    "_averaging": "counterfactual._averaging",
    "_combinations": "counterfactual._combinations",
    "_curves": "calibration._curves",
    "_estimators": "_checks.estimators",
    "_intervals": "metrics._intervals",
    "_models": "_checks.models",
    "_penalty": "regularization._penalty",
    "_solver": "regularization._solver",
}


def keep_old_paths() -> None:
    for old, new in MOVED.items():
        module = sys.modules[f"faircode.{old}"] = importlib.import_module(f"faircode.{new}")
        setattr(sys.modules["faircode"], old, module)
