"""Reduce samples to a few well-measured genes, which suffice to compare them with each other."""

from weakref import WeakKeyDictionary

import numpy as np

from tumortype.arrays import Floats, Ints, divide_or_zero, split_range
from tumortype.checks.dataset import Dataset

# Enough to rank the genes by mean and variance.
SAMPLES_TO_RANK_GENES = 24
# Distances over this many genes vary by a few percent through chance, far less than replicates stand out.
MAX_GENES, MIN_GENES = 1000, 200
# Within those bounds, the gene count keeps all pairwise distances to this many multiplications.
MAX_PRODUCTS = 10**10
# Below this many reads, sampling noise exceeds the typical difference between two tumours.
MIN_READS = 10


# Several checks rank the genes of the same data set.
_GENE_RANKINGS: WeakKeyDictionary[Dataset, tuple[Ints, Floats]] = WeakKeyDictionary()


def select_expressed_genes(data: Dataset) -> tuple[Ints, Floats]:
    """Return the varying genes, at most the more abundant half, by decreasing mean; and their variances."""
    if data not in _GENE_RANKINGS:
        _GENE_RANKINGS[data] = _rank_genes(data)
    return _GENE_RANKINGS[data]


def _rank_genes(data: Dataset) -> tuple[Ints, Floats]:
    indices = np.linspace(0, len(data.order) - 1, min(len(data.order), SAMPLES_TO_RANK_GENES)).astype(np.intp)
    raw_values = data.values[data.order[indices]]
    log_values = data.transform.apply(raw_values)
    is_observed = np.isfinite(log_values)
    if not is_observed.all():
        # Mean imputation lowers the variance of a gene that is often missing.
        log_values = np.where(
            is_observed,
            log_values,
            divide_or_zero(log_values.sum(axis=0, where=is_observed), is_observed.sum(axis=0)),
        )
    levels, variances = log_values.mean(axis=0), log_values.var(axis=0)
    genes = np.flatnonzero(variances > 1e-12 * (1 + np.square(levels)))
    count = max(len(genes) // 2, MAX_GENES // 2)
    if data.transform.definition.is_per_million:
        is_detected = 2 * np.count_nonzero(raw_values >= MIN_READS, axis=0) >= len(raw_values)
        count = np.clip(is_detected.sum(), MIN_GENES // 2, count)
    # The variance breaks ties, so that the order of the genes does not.
    genes = genes[np.argsort(-levels[genes] - 1e-9 * variances[genes])[:count]]
    return genes, variances[genes]


def compute_profiles(data: Dataset) -> Floats:
    """Return (N, g) log values, centered by gene and by sample, with 0 for missing values."""
    genes, variances = select_expressed_genes(data)
    count = int(np.clip(MAX_PRODUCTS // len(data.values) ** 2, MIN_GENES, MAX_GENES))
    values = data.get_log_values(np.sort(genes[np.argsort(-variances)[:count]]))
    return center_columns(np.where(np.isfinite(values), center_columns(values), np.nan).T).T


def center_columns(values: Floats) -> Floats:
    """Return `values` minus their column means, with 0 for missing values."""
    if (is_observed := np.isfinite(values)).all() and values.size:
        return values - values.mean(axis=0)
    means = divide_or_zero(values.sum(axis=0, where=is_observed), is_observed.sum(axis=0))
    return np.where(is_observed, values - means, 0.0)


def find_nearest_neighbors(rows: Floats, count: int) -> tuple[Ints, Floats]:
    """Return the (n, count) indices and distances of each row's nearest other rows, nearest first.

    Importing scikit-learn's search would add half to the time of `inspect`.

    >>> find_nearest_neighbors(np.array([[0.0], [1.0], [3.0]]), 1)[0].ravel().tolist()
    [1, 0, 1]
    """
    norms, neighbors, distances = np.vecdot(rows, rows), [], []
    for chunk in split_range(len(rows), 2**21 // len(rows)):
        squares = norms[chunk, None] + norms - 2 * (rows[chunk] @ rows.T)
        np.fill_diagonal(squares[:, chunk], np.inf)
        nearest = np.argpartition(squares, count - 1, axis=1)[:, :count]
        squares = np.take_along_axis(squares, nearest, axis=1)
        neighbors.append(np.take_along_axis(nearest, np.lexsort((nearest, squares)), axis=1))
        distances.append(np.sqrt(np.maximum(np.sort(squares), 0)))
    return np.concatenate(neighbors), np.concatenate(distances)
