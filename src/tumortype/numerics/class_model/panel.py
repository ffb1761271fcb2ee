"""Select a gene panel on which several cohorts agree."""

from collections.abc import Iterator

import numpy as np

from tumortype.arrays import Floats, Ints, Mask, divide_or_zero
from tumortype.errors import InputError
from tumortype.numerics.batch.matrix import Matrix
from tumortype.numerics.class_model.fitting import get_log_values, subsample_classes

# Limits on cost: the samples of a class in one cohort, and the genes that the greedy search considers.
_MAX_CLASS_SIZE, _CANDIDATE_COUNT = 200, 2000


def select_consistent_genes(matrix: Matrix, labels: Ints, is_training: Mask, size: int) -> Ints:
    """Return at most `size` columns: the required genes, and markers with the same direction in every cohort.

    A gene's effect on an ordered pair of classes is its smallest standardised difference in any cohort that has both,
    or 0 if one cohort reverses it. Each step adds the gene that most increases the sum, over ordered pairs, of the log
    of the squared effects. So every pair gets markers in both directions, which within-sample normalisation needs.
    """
    if len(matrix.required) > size:
        raise InputError(
            "too_many_required_genes", required_count=len(matrix.required), panel_size=size, marker_count=size
        )
    cohorts = np.zeros_like(labels) if matrix.cohorts is None else matrix.cohorts
    genes = _list_eligible_genes(matrix, cohorts, size)
    rows = matrix.order[is_training[matrix.order]]
    cohort_rows = [
        subsample_classes(rows[cohorts[rows] == code], labels, _MAX_CLASS_SIZE)
        for code in np.unique(cohorts[rows])
    ]
    means = np.array([_standardize_means(matrix, members, genes, labels) for members in cohort_rows])
    class_sizes = np.array(
        [np.bincount(labels[members], minlength=means.shape[1]) for members in cohort_rows]
    )
    # Keep the genes that are among the best of some pair, with the required ones first.
    best_ranks = np.full(len(genes), len(genes))
    for effects in _iter_effects(means, class_sizes):
        best_ranks = np.minimum(best_ranks, np.argsort(np.argsort(-effects, kind="stable")).min(axis=0))
    best_ranks[np.isin(genes, matrix.required)] = -1
    candidates = np.argsort(best_ranks, kind="stable")[: max(_CANDIDATE_COUNT, size)]
    squares = np.square(np.vstack(list(_iter_effects(means[:, :, candidates], class_sizes))), dtype=float)
    selected = list(range(len(matrix.required)))
    while len(selected) < min(size, len(candidates)):
        gains = np.log1p(squares / (1 + squares[:, selected].sum(axis=1, keepdims=True))).sum(axis=0)
        gains[selected] = -1
        selected.append(int(gains.astype(np.float32).argmax()))
    return genes[candidates[selected]]


def _list_eligible_genes(matrix: Matrix, cohorts: Ints, size: int) -> Ints:
    """Return the required genes and those that the most cohorts measure, sorted by id.

    A platform's gene list is no measurement, so held-out cohorts count too.
    """
    cohort_counts = np.full(matrix.n_genes, len(np.unique(cohorts)))
    if (missing := matrix.missing_values) is not None:
        is_measured = [missing.mask[cohorts == code].mean(axis=0) < 0.5 for code in np.unique(cohorts)]
        cohort_counts[missing.genes] = np.sum(is_measured, axis=0)
    cohort_counts[matrix.excluded] = -1
    min_count = max(np.sort(cohort_counts)[-min(size, matrix.n_genes)], 0)
    genes = np.union1d(np.flatnonzero(cohort_counts >= min_count), matrix.required)
    return genes[np.argsort(matrix.gene_ranks[genes])]


def _standardize_means(matrix: Matrix, rows: Ints, genes: Ints, labels: Ints) -> Floats:
    """Return one cohort's (C, g) class means in moderated within-class SDs, with NaN for an absent class."""
    values, indicators = get_log_values(matrix, rows, genes), np.eye(labels.max() + 1)[labels[rows]].T
    is_observed = ~np.isnan(values)
    means = divide_or_zero(indicators @ np.nan_to_num(values), counts := indicators @ is_observed)
    stds = np.sqrt(
        divide_or_zero(np.nansum(np.square(values - means[labels[rows]]), axis=0), counts.sum(axis=0))
    )
    # Adding the median SD favours large differences, which transfer between platforms.
    means = divide_or_zero(means, stds + np.median(stds))
    return np.where(counts > 0, means, np.nan)


def _iter_effects(means: Floats, class_sizes: Ints) -> Iterator[np.ndarray]:
    """For each class, yield (C, g) its smallest excess over each class in any of (K, C, g) `means`, at least 0.

    A standard error is subtracted, or the noise of the smallest of the (K, C) `class_sizes` would select the genes.
    """
    # A typical gene's SD is half of its moderated one.
    variances = 0.25 / np.maximum(class_sizes, 1)[:, :, None]
    for code in range(means.shape[1]):
        differences = np.fmin.reduce(
            means[:, [code]] - means - np.sqrt(variances[:, [code]] + variances), axis=0
        )
        # Single precision keeps rounding errors from reordering equal effects.
        yield np.fmax(differences, 0).astype(np.float32)
