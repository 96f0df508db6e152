"""A crawl of one class has no classifier to learn, and only junk to find."""

import numpy as np

from wsdg.features.decision import DecisionFunction, Term
from wsdg.features.maps import FeatureMap
from wsdg.features.scaling import describe_columns
from wsdg.features.training import Training
from wsdg.solution import Solution

NO_JUNK = -20.0


def one_class_solution(training: Training) -> Solution:
    """Every row is of the class, until `revise` says otherwise."""
    scaler = describe_columns(training.X, training.index, training.weights).scaler()
    nothing = Term(FeatureMap(), np.zeros((training.X.shape[1], 2), scaler.centre.dtype))
    decision = DecisionFunction(scaler, (nothing,), np.array([0, NO_JUNK]))
    ones = np.ones(len(training.index))
    posterior = np.c_[ones, 0 * ones].astype(np.float32)
    return Solution(decision, posterior, ones, 0.0, 0.0, n_iter=0, converged=True)
