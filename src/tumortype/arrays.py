"""Array type aliases, and small array functions that several layers use."""

from collections import defaultdict
from itertools import pairwise
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Mask = NDArray[np.bool_]

# 512 KiB of float64, which fits in a core's L2 cache.
CACHE_ELEMENTS = 2**16


def split_range(length: int, max_size: int) -> list[slice]:
    """Split `range(length)` into nearly equal slices of at most `max_size` items.

    >>> split_range(5, 3)
    [slice(0, 2, None), slice(2, 5, None)]
    """
    count = max(1, -(-length // max(1, max_size)))
    return [slice(length * index // count, length * (index + 1) // count) for index in range(count)]


def find_runs(values: Ints) -> list[slice]:
    """Return a slice for each run of equal consecutive values.

    >>> find_runs(np.array([4, 4, 7]))
    [slice(0, 2, None), slice(2, 3, None)]
    """
    starts = np.flatnonzero(values[1:] != values[:-1]) + 1
    return [slice(*bounds) for bounds in pairwise([0, *starts.tolist(), len(values)])] if len(values) else []


def group_equal_rows(mask: Mask) -> list[tuple[Mask, Ints]]:
    """Return each distinct row of `mask` (n, m), with the indices of the rows that equal it."""
    rows_by_pattern = defaultdict[bytes, list[int]](list)
    for row, pattern in enumerate(np.packbits(mask, axis=1)):
        rows_by_pattern[pattern.tobytes()].append(row)
    return [(mask[rows[0]], np.array(rows)) for rows in rows_by_pattern.values()]


def take_submatrix(values: np.ndarray, rows: Ints, columns: Ints) -> np.ndarray:
    """Return `values[np.ix_(rows, columns)]`, several times faster and without a copy of the whole rows.

    >>> take_submatrix(np.arange(6.0).reshape(2, 3), np.array([1]), np.array([2, 0]))
    array([[5., 3.]])
    """
    result = np.empty((len(rows), len(columns)), dtype=values.dtype)
    for chunk in split_range(len(rows), CACHE_ELEMENTS // max(values.shape[1], 1)):
        result[chunk] = values[rows[chunk]].take(columns, axis=1)
    return result


def compute_whitening_axes(covariance: Floats) -> Floats:
    """Return (m, r) axes along which the singular (m, m) `covariance` has unit variance."""
    variances, vectors = np.linalg.eigh(covariance)
    is_kept = variances > max(1e-9 * variances.max(initial=0), 1e-200)
    return vectors[:, is_kept] / np.sqrt(variances[is_kept])


def compute_orthonormal_basis(columns: Floats) -> Floats:
    """Return an (n, r) orthonormal basis of the span of (n, m) `columns`."""
    return columns @ compute_whitening_axes(columns.T @ columns)


def count_true(mask: Mask, axis: int) -> Ints:
    """Count the True values along `axis`, in the smallest unsigned type, which is several times faster to sum."""
    return np.add.reduce(mask.view(np.uint8), axis=axis, dtype=np.min_scalar_type(mask.shape[axis]))


def divide_or_zero(numerator: Any, denominator: Any) -> Floats:
    """Divide by a non-negative `denominator`, returning 0 where it is 0."""
    return numerator / np.where(denominator > 0, denominator, np.inf)


def compute_robust_std(values: Floats) -> float:
    """Return the median absolute deviation, scaled to estimate a normal SD. SciPy's takes half a second to import.

    >>> round(compute_robust_std(np.array([1.0, 2.0, 3.0, 4.0, 100.0])), 4)
    1.4826
    """
    return float(np.median(np.abs(values - np.median(values)))) / NormalDist().inv_cdf(0.75)


def get_dominant_signs(rows: Floats) -> Floats:
    """Return (n, 1) the sign of each row's entry of largest magnitude, to fix the sign of an eigenvector."""
    return np.where(rows.max(axis=1, initial=0) < -rows.min(axis=1, initial=0), -1.0, 1.0)[:, None]
