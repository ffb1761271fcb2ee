"""Principal components that may be stored in a model file, because none of them discloses a sample."""

import numpy as np
import scipy

from tumortype.arrays import Floats, Ints

_MIN_ROWS_PER_COMPONENT = 3
_EPSILON = 1e-12


def compute_low_leverage_components(rows: Floats, max_count: int, subjects: Ints) -> Floats:
    """Return (k, n) weights on centred (n, m) `rows` that give their leading components times the singular values.

    An outlier would be a component by itself, or a sum of a few. So a row whose leverage is nearer to 1 than to the
    mean gets no weight, and a component is dropped if such rows and one more make up half of it. A subject's
    replicates count as one row.
    """
    specimens = _group_replicates(rows, subjects)
    replicate_counts = np.bincount(specimens)

    def compute_leverages(weights: Floats) -> Floats:
        sums = np.zeros((len(replicate_counts), len(weights)))
        np.add.at(sums, specimens, weights.T)
        return np.square(sums) / replicate_counts[:, None]

    is_wide, count = (
        len(rows) <= rows.shape[1],
        min(max_count, len(replicate_counts) // _MIN_ROWS_PER_COMPONENT),
    )
    gram = rows @ rows.T if is_wide else rows.T @ rows
    indices = max(len(gram) - max(count, 1), 0), len(gram) - 1
    variances, vectors = scipy.linalg.eigh(
        gram, overwrite_a=True, subset_by_index=indices if len(gram) else None
    )
    tolerance = max(1e-9, 100 * np.finfo(rows.dtype).eps)
    leading = np.flatnonzero(variances > tolerance * variances.max(initial=0) + _EPSILON)[::-1][:count]
    weights = (
        vectors[:, leading] if is_wide else rows @ (vectors[:, leading] / np.sqrt(variances[leading]))
    ).T
    has_low_leverage = (
        compute_leverages(weights).sum(axis=1) < (1 + len(leading) / max(len(replicate_counts), 1)) / 2
    )
    weights = weights * has_low_leverage[specimens]
    return weights[np.square(weights).sum(axis=1) - compute_leverages(weights).max(axis=0, initial=0) > 0.5]


def _group_replicates(rows: Floats, subjects: Ints) -> Ints:
    """Return (n,) codes that join those rows of a subject whose cosine is at least 0.5."""
    first_rows = np.arange(len(rows))
    for subject in np.flatnonzero(np.bincount(subjects) > 1):
        members = np.flatnonzero(subjects == subject)
        products = rows[members] @ rows[members].T
        norms = np.sqrt(products.diagonal())
        first_rows[members] = members[(products >= np.outer(norms, norms) / 2).argmax(axis=1)]
    return np.unique(first_rows, return_inverse=True)[1]
