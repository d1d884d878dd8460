"""Which of thousands of coats are worth comparing closely with one."""

from collections.abc import Sequence

import numpy as np
from sklearn.cluster import MiniBatchKMeans

from wildsift.identify.matching import Stored
from wildsift.identify.pattern import Patches
from wildsift.models.vectors import unit_rows
from wildsift.records import Floats, Values

MOST_KINDS = 512
PATCHES_A_KIND = 1000  # fewer, and a patch's twin is too often filed under another kind
VOTES_A_PATCH = 10
LEARNT_FROM_PATCHES = 30_000


class PatchIndex:
    """Every stored patch, filed under its kind, so that a patch is only compared with its like."""

    def __init__(self, coats: Sequence[Stored]) -> None:
        self._coat_count = len(coats)
        levels = np.concatenate([each.levels for each in coats])
        kinds = min(max(len(levels) // PATCHES_A_KIND, 1), MOST_KINDS)
        sample = levels[:: max(len(levels) // LEARNT_FROM_PATCHES, 1)].astype(np.float32)
        means = MiniBatchKMeans(kinds, init="random", n_init=1, max_iter=5, random_state=0)
        self._kinds: Floats = unit_rows(means.fit(sample).cluster_centers_).T
        filed = np.concatenate([(each.levels @ self._kinds).argmax(axis=1) for each in coats])
        owners = np.repeat(np.arange(len(coats), dtype=np.int32), [len(c.levels) for c in coats])
        order = np.argsort(filed, kind="stable")
        self._levels, self._owners = levels[order], owners[order]
        self._starts = np.searchsorted(filed[order], np.arange(kinds + 1))

    def votes(self, patches: Patches) -> Values:
        """Each coat's promise. A patch votes for its nearest, by how far they beat the next."""
        vectors = patches.vectors.reshape(-1, patches.vectors.shape[-1])
        filed, votes = (vectors @ self._kinds).argmax(axis=1), np.zeros(self._coat_count)
        for kind in np.unique(filed):
            start, end = self._starts[kind : kind + 2]
            if (most := min(VOTES_A_PATCH + 1, end - start)) < 2:
                continue
            likeness = vectors[filed == kind] @ self._levels[start:end].astype(np.float32).T
            nearest = np.argpartition(likeness, -most, axis=1)[:, -most:]
            best = np.take_along_axis(likeness, nearest, axis=1)
            np.add.at(votes, self._owners[start + nearest], best - best.min(axis=1, keepdims=True))
        return votes
