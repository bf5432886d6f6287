"""A price on the gap: chapters 2 and 3. The Keras form imports from ``faircode.keras_loss``."""

from faircode.regularization._boosting import FairBoostingClassifier
from faircode.regularization._lightgbm import LightGBMObjective
from faircode.regularization._logistic import FairLogisticRegression
from faircode.regularization._path import regularization_path
from faircode.regularization._postprocessor import FairPostProcessor

__all__ = [
    "FairBoostingClassifier",
    "FairLogisticRegression",
    "FairPostProcessor",
    "LightGBMObjective",
    "regularization_path",
]
