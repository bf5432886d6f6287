"""Problem sets whose numbers follow from a seed: one for each part of the book."""

from course.problems import (
    calibration,
    choose,
    counterfactual,
    harms,
    in_depth,
    measure,
    regularization,
    set_up,
    world,
)

SETS = (
    harms.SET,
    measure.SET,
    regularization.SET,
    counterfactual.SET,
    calibration.SET,
    choose.SET,
    set_up.SET,
    world.SET,
    in_depth.SET,
)
