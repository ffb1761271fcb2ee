"""Find replicates by value: small sets of samples that are much closer to each other than to the rest."""

import hashlib
from collections.abc import Iterator

import numpy as np

from tumortype.arrays import Floats, Ints
from tumortype.checks.profiles import find_nearest_neighbors

# Thresholds on a set's diameter as a fraction of its distance from the nearest other sample. In the public cohorts,
# lanes and repeated arrays lie at 0.1 to 0.5, and two patients seldom below 0.8.
ROUNDING_DIAMETER, CLOSE_DIAMETER, LOOSE_DIAMETER = 0.02, 0.5, 0.8
# A few loose pairs are similar patients. With this fraction of its samples in such sets, a study has replicates.
MIN_LOOSE_FRACTION, MIN_LOOSE_SETS = 0.2, 4
# In a study with loose replicates, less isolated sets are accepted too.
MAX_DIAMETER = 0.92
# A set with a larger fraction of the samples is a sample type, unless it differs by rounding alone.
MAX_SET_FRACTION = 0.25
# Bounds the search. A sample that was measured more often is still found if the values are equal.
MAX_REPLICATES = 100
# In fewer genes, distinct samples can be close by chance, and in very few even equal.
MIN_GENES_FOR_SIMILARITY, MIN_GENES_FOR_IDENTITY = 20, 5


def find_identical_sets(values: Floats) -> list[Ints]:
    """Return the sets of rows with equal values.

    >>> find_identical_sets(np.array([[1.0, 2, 3, 4, 5], [2, 0, 1, 7, 7], [1, 2, 3, 4, 5]]))
    [array([0, 2])]
    """
    if values.shape[1] < MIN_GENES_FOR_IDENTITY:
        return []
    # A few columns rule out most rows. Adding 0 turns -0 into 0.
    candidate_sets = _group_by_key(
        {
            row: subsample.tobytes()
            for row, subsample in enumerate(values[:, :: 1 + values.shape[1] // 64] + 0.0)
        }
    )
    return _group_by_key(
        {row: hashlib.blake2b(values[row] + 0.0).digest() for rows in candidate_sets for row in rows}
    )


def find_similar_sets(profiles: Floats, labels: Ints | None, *, copies_only: bool = False) -> list[Ints]:
    """Return the isolated sets of rows that are not a class."""
    count = len(profiles)
    if profiles.shape[1] < MIN_GENES_FOR_SIMILARITY or count < 4:
        return []
    close_sets, loose_sets, weakly_isolated_sets = list[Ints](), list[Ints](), list[Ints]()
    for rows, diameter in _find_isolated_sets(
        *_find_neighbors(profiles, min(count // 2 + 1, MAX_REPLICATES))
    ):
        is_small = len(rows) <= max(2, MAX_SET_FRACTION * count) and not is_class_majority(rows, labels)
        # Up to four samples that differ only by rounding are copies, even if they are most of a class.
        if diameter < ROUNDING_DIAMETER and (len(rows) <= 4 or not is_class_majority(rows, labels)):
            close_sets.append(rows)
        elif is_small and not copies_only:
            (
                close_sets
                if diameter < CLOSE_DIAMETER
                else loose_sets
                if diameter < LOOSE_DIAMETER
                else weakly_isolated_sets
            ).append(rows)
    # Loose sets around replicates are similar patients, each measured several times.
    is_in_close_set = np.zeros(count, dtype=bool)
    for rows in close_sets:
        is_in_close_set[rows] = True
    loose_sets, weakly_isolated_sets = (
        [rows for rows in sets if not is_in_close_set[rows].all()]
        for sets in (loose_sets, weakly_isolated_sets)
    )
    if (
        len(loose_sets) < MIN_LOOSE_SETS
        or len(np.unique(np.concatenate(close_sets + loose_sets))) < MIN_LOOSE_FRACTION * count
    ):
        return close_sets
    # A small gap around several sets does not merge them.
    max_size = max(map(len, close_sets + loose_sets))
    return close_sets + loose_sets + [rows for rows in weakly_isolated_sets if len(rows) <= max_size]


def is_class_majority(rows: Ints, labels: Ints | None) -> bool:
    """Return True if `rows` hold most of a class, which as one group would leave too little of it to train on."""
    if labels is None or len(rows) <= 2:
        return False
    sizes = np.bincount(labels)
    return bool((2 * np.bincount(labels[rows], minlength=len(sizes)) > sizes).any())


def _group_by_key(keys: dict[int, bytes]) -> list[Ints]:
    rows_by_key: dict[bytes, list[int]] = {}
    for row, key in keys.items():
        rows_by_key.setdefault(key, []).append(row)
    return [np.array(rows) for rows in rows_by_key.values() if len(rows) > 1]


def _find_neighbors(profiles: Floats, count: int) -> tuple[Ints, Floats]:
    """Return (N, count + 1) indices and distances of each row and its nearest neighbors."""
    neighbors, distances = find_nearest_neighbors(profiles, count)
    # Distances below this are rounding errors. Making them equal keeps them from forming gaps.
    resolution = 0.002 * np.linalg.norm(profiles, axis=1, keepdims=True) + 1e-150
    distances = np.maximum(np.column_stack([np.zeros(len(profiles)), distances]), resolution)
    return np.column_stack([np.arange(len(profiles)), neighbors]), distances


def _find_isolated_sets(neighbors: Ints, distances: Floats) -> Iterator[tuple[Ints, float]]:
    """Yield each set whose members are each other's nearest neighbors, followed by a gap, with its diameter.

    That is the largest ratio of a member's median distance within the set to its minimum distance to another sample.
    """
    ratios = distances[:, :-1] / distances[:, 1:]
    diameters_by_set: dict[bytes, list[float]] = {}
    for row, last in np.argwhere(ratios[:, 1:] < MAX_DIAMETER) + np.array([0, 1]):
        rows = np.sort(neighbors[row, : last + 1])
        diameters = diameters_by_set.setdefault(rows.tobytes(), [])
        diameters.append(float(distances[row, last // 2 + 1] / distances[row, last + 1]))
        if len(diameters) == len(rows):
            yield rows, max(diameters)
