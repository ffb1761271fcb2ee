"""Tests of association between a sample variable and the labels."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from tumortype.arrays import Floats, Ints
from tumortype.checks.batches.overlap import cross_tabulate

_PERMUTATION_CHUNK_SIZE = 100
# The sequential test stops at this many permutations as extreme as the labels: a relative error of about 1/3.
_EXCEEDANCE_COUNT = 10
# Resolves a level of 0.0002, which 100 columns need.
_MAX_PERMUTATION_COUNT = 5000


def is_associated_with_labels(variable: np.ndarray, labels: Ints, strata: Ints, *, level: float) -> bool:
    """Test integer codes, or floats by their ranks, against labels that are permuted within `strata`.

    Batches are often too small for the chi-square distribution. A tie counts half, so that a very small study whose
    labels equal its batches is still significant.
    """
    order = np.argsort(strata, kind="stable")
    variable, labels, strata = variable[order], labels[order], strata[order]
    if variable.dtype.kind == "f":
        design = csr_array(pd.Series(variable).rank().to_numpy()[None])
    else:
        design = csr_array((np.bincount(variable)[variable] ** -0.5, (variable, np.arange(len(labels)))))
    counts = cross_tabulate(strata, labels)
    expected = design @ (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))[strata]

    def compute_statistics(labellings: Ints) -> Floats:
        terms = [
            np.square(design @ (labellings == code) - expected[:, [code]]).sum(axis=0) / size
            for code, size in enumerate(counts.sum(axis=0))
            if size
        ]
        return np.asarray(np.sum(terms, axis=0))

    observed, rng = compute_statistics(labels[:, None])[0], np.random.default_rng(0)
    permutation_count, exceedances = min(_EXCEEDANCE_COUNT / level, _MAX_PERMUTATION_COUNT), 0.0
    for _ in range(int(np.ceil(permutation_count / _PERMUTATION_CHUNK_SIZE))):
        indices = np.argsort(strata + rng.random((_PERMUTATION_CHUNK_SIZE, len(labels))), axis=1)
        permuted = compute_statistics(labels[indices.T])
        exceedances += np.where(np.isclose(permuted, observed), 0.5, permuted > observed).sum()
        if exceedances > level * permutation_count:
            return False
    return True


def compute_error_reduction(codes: Ints, labels: Ints) -> float:
    """Return the fraction of the chance balanced error that a prediction from `codes` removes in these samples."""
    counts = cross_tabulate(codes, labels)
    counts = counts[:, counts.any(axis=0)]
    return float(((counts / counts.sum(axis=0)).max(axis=1).sum() - 1) / (counts.shape[1] - 1))
