"""Relation-aware projections (Eq. 1) and the features F built on them (section 3.2)."""

import numpy as np
import scipy.linalg

from spherere.method.arrays import Array


def moments(subjects: Array, objects: Array) -> Array:
    """XᵀX and XᵀY of one relation's pairs, as (2, d, d). Partitions add theirs up."""
    x = subjects.astype(np.float64)
    return np.stack([x.T @ x, x.T @ objects.astype(np.float64)])


def solve_projection(summed_moments: Array, ridge: float) -> Array:
    """M = (XᵀX + μE)⁻¹XᵀY, Eq. (1). It is for row vectors: the projection is `x @ M`."""
    gram, cross = summed_moments
    regularised = gram + ridge * np.eye(len(gram))
    return np.ascontiguousarray(scipy.linalg.solve(regularised, cross, assume_a="pos"), np.float32)


def projection_features(projections: Array, subjects: Array, objects: Array) -> Array:
    """F(x, y) written out, as (n, |R|·d). Networks never build it: see `network.fold_projections`."""
    residuals: Array = subjects @ projections - objects
    return residuals.transpose(1, 0, 2).reshape(len(subjects), -1)


def two_projections(projections: Array) -> Array:
    """Two projections whose F is a rotation of all |R| projections' F, up to a factor of √(|R|/2).

    F has only 2d degrees of freedom, so a network's first layer need not grow with the relations.
    """
    mean = projections.mean(axis=0)
    deviations = np.hstack(list(projections - mean)).astype(np.float64)
    variances, axes = np.linalg.eigh(deviations @ deviations.T / len(projections))
    spread = axes * np.sqrt(variances.clip(0)) @ axes.T
    return np.stack([mean + spread, mean - spread]).astype(np.float32)
