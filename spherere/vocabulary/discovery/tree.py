"""The known hierarchy of a scene: its shape, and how well a term would fit under each concept."""

from functools import cached_property

import numpy as np
import scipy.linalg

from spherere.method.arrays import Array, unit
from spherere.vocabulary.discovery.scene import Scene
from spherere.vocabulary.discovery.tables import dots, scaled, shares, strongest, values_at

_RIDGE = 0.7
_LEVELS, _DEEPEST = 4, 15
_MOST_ANCESTORS, _FEW_CHILDREN = 16, 12


class Tree:
    def __init__(self, scene: Scene, vectors: Array) -> None:
        self.vectors = vectors
        self.up = scaled(scene.nearest_known_ancestors, scene.known)
        down, self.mean_up = self.up.T.tocsr(), shares(self.up)
        self.mean_down = shares(down)
        self.few_down, self.children = strongest(self.mean_down, _FEW_CHILDREN), down.sum(axis=1)
        self.ancestors = step = self.up
        for _ in range(_LEVELS):
            step = strongest(step @ self.mean_up, _MOST_ANCESTORS) / 2
            self.ancestors = self.ancestors + step
        self.depths, has_parent = np.zeros(len(vectors), np.float32), self.up.sum(axis=1) > 0
        for _ in range(_DEEPEST):
            self.depths = (self.mean_up @ self.depths + 1) * has_parent
        # Most concepts are leaves, which share one row of zeros in these sums.
        inner = np.flatnonzero(self.children)
        self.sum_rows = np.zeros(len(vectors), np.int32)
        self.sum_rows[inner] = 1 + np.arange(len(inner))
        self.children_sums, self.descendant_sums = (
            np.pad(below[inner] @ vectors, [(1, 0), (0, 0)]) for below in (down, self.ancestors.T.tocsr())
        )
        self.children_lengths, self.descendant_lengths = (
            np.linalg.norm(sums, axis=1)[self.sum_rows] + 1e-6
            for sums in (self.children_sums, self.descendant_sums)
        )
        # Ridge regressions to a concept's parents, as in SphereRE's projections, and to its depth.
        known, self.mean_depth = vectors[scene.known], self.depths[scene.known].mean()
        self.factors = scipy.linalg.cho_factor(
            known.T @ known + _RIDGE * np.eye(vectors.shape[1], dtype=np.float32)
        )
        self.to_parent = (self.mean_up.T.tocsr()[inner] @ vectors).T @ vectors[inner]
        self.to_depth = known.T @ (self.depths[scene.known] - self.mean_depth)

    def fits(self, terms: Array, candidates: Array) -> list[Array]:
        own, children, rows = (
            self.vectors[terms],
            np.maximum(self.children[candidates], 1),
            self.sum_rows[candidates],
        )
        whitened, siblings = (
            scipy.linalg.cho_solve(self.factors, own.T).T,
            dots(own, self.children_sums, rows),
        )
        parent, as_a_child = whitened @ self.to_parent, 3 * dots(whitened, self.children_sums, rows)
        shifted = parent + _RIDGE * whitened / 2  # with half of what the known concepts do not explain
        depth = whitened @ self.to_depth + self.mean_depth
        return [
            siblings / self.children_lengths[candidates],
            as_a_child,
            dots(unit(parent), self.vectors, candidates),
            dots(unit(shifted), self.vectors, candidates),
            siblings / children,
            as_a_child / children,
            dots(own, self.descendant_sums, rows) / self.descendant_lengths[candidates],
            3 * dots(whitened, self.descendant_sums, rows),
            3 * dots(whitened, self.vectors, candidates),
            np.abs(depth[:, None] - 1 - self.depths[candidates]) / 2,
        ]

    @cached_property
    def shapes(self) -> list[Array]:
        """Of each entry."""
        is_leaf = (self.children == 0).astype(np.float32)
        leaves_below = self.mean_down @ is_leaf
        return [
            is_leaf,
            np.log1p(self.children),
            np.log1p(self.ancestors.sum(axis=0)),
            np.log1p(self.depths),
            leaves_below,
            self.mean_up @ leaves_below,
            self.children_lengths / np.maximum(self.children, 1),
        ]

    def ties(self, candidates: Array) -> Array:
        count = candidates.shape[1]
        is_parent = values_at(self.up[candidates.ravel().clip(0)], candidates.repeat(count, axis=0)) > 0
        there = candidates >= 0
        return np.packbits(is_parent.reshape(-1, count, count) & there[:, None] & there[..., None], axis=2)
