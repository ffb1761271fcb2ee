"""Detect depth, intensity, floors, ceilings and missing values that are associated with the labels.

Each factor is a matrix with a column for each gene. Markers move a minority of its columns, and handling most of them.
"""

import numpy as np
import scipy

from tumortype.arrays import Floats, Ints, Mask, take_submatrix
from tumortype.checks.dataset import Dataset
from tumortype.checks.profiles import center_columns

# In a smaller panel, ranks are coarse, and a shift of most genes is often what the panel was designed to show.
MIN_GENE_COUNT = 100
# A sample's quantiles are known to about 1% from this many genes.
_MAX_REFERENCE_GENES = 2_000
_SIGNIFICANCE_LEVEL = 0.01
# The fraction of genes that must move with the factor: in the values, and in their residuals from the leading principal
# components, where a much smaller shift is visible. Chance gives one half.
_MIN_CONCORDANCE, _MIN_RESIDUAL_CONCORDANCE = 0.75, 0.6
_MAX_COMPONENT_COUNT = 10
# A factor that explains less of the classes' differences beyond chance cannot be the source of the accuracy.
_MIN_EXPLAINED_FRACTION = 0.1
# Fewer censored values than this fraction are accidental ties, or isolated markers.
MIN_CENSORED_FRACTION = 0.01


def select_reference_genes(data: Dataset, is_allowed: Mask) -> Ints:
    """Return a subsample of the allowed genes, by increasing mean expression."""
    gene_indices = data.gene_order[is_allowed[data.gene_order]]
    gene_indices = gene_indices[:: 1 + (len(gene_indices) - 1) // _MAX_REFERENCE_GENES]
    log_values = data.get_log_values(gene_indices)[data.order[:: 1 + len(data.order) // 100]]
    counts = np.count_nonzero(~np.isnan(log_values), axis=0)
    levels = np.nansum(log_values, axis=0)[counts > 0] / counts[counts > 0]
    return gene_indices[counts > 0][np.argsort(levels, kind="stable")]


def find_technical_factors(data: Dataset, gene_indices: Ints) -> list[str]:
    """Return the factors that are associated with the labels: `intensity`, `floor`, `ceiling` or `missing`."""
    rows = data.independent_rows
    labels = data.label_codes[rows]
    log_values = compute_unnormalized_logs(data, take_submatrix(data.values, rows, gene_indices))
    factors = ["intensity"] if _is_intensity_associated(log_values, labels) else []
    censoring = {
        "floor": mark_sample_floors(log_values) | mark_gene_floors(log_values),
        "ceiling": mark_sample_floors(-log_values),
        "missing": np.isnan(log_values),
    }
    for factor, is_censored in censoring.items():
        class_fractions = np.bincount(labels, is_censored.mean(axis=1)) / np.bincount(labels)
        if np.ptp(class_fractions) >= MIN_CENSORED_FRACTION and _is_associated(is_censored * 1.0, labels):
            factors.append(factor)
    return factors


def compute_unnormalized_logs(data: Dataset, values: Floats) -> Floats:
    """Return the log2 of `values`, without dividing counts by their library sizes."""
    if data.transform.definition.is_per_million:
        return np.log2(np.maximum(values, 0) + 1)
    return data.transform.apply(values)


def mark_sample_floors(values: Floats) -> Mask:
    """Mark the values that equal their sample's minimum, where several do."""
    is_minimum = values == np.fmin.reduce(values, axis=1, keepdims=True)
    return is_minimum & (is_minimum.sum(axis=1, keepdims=True) > 1)


def mark_gene_floors(values: Floats) -> Mask:
    """Mark the values that equal their gene's minimum, where several do: the floor after genes were standardized."""
    return mark_sample_floors(values.T).T


def _is_intensity_associated(log_values: Floats, labels: Ints) -> bool:
    # A floor hides a shift in the less abundant genes.
    deviations = center_columns(log_values[:, log_values.shape[1] // 2 :])
    if _is_associated(deviations, labels):
        return True
    # A small shift can hide among the differences between tumors, and a classifier would still find it.
    profiles = deviations - deviations.mean(axis=1, keepdims=True)
    subsample = profiles[:: 1 + len(profiles) // 200]
    component_count = np.clip(len(labels) // 6, 1, _MAX_COMPONENT_COUNT)
    scores = profiles @ (subsample.T @ np.linalg.eigh(subsample @ subsample.T)[1][:, -component_count:])
    residuals = deviations - scores @ np.linalg.lstsq(scores, deviations)[0]
    return _is_associated(residuals, labels, _MIN_RESIDUAL_CONCORDANCE)


def _is_associated(matrix: Floats, labels: Ints, min_concordance: float = _MIN_CONCORDANCE) -> bool:
    """Return True if the row means differ between classes, and `min_concordance` of the columns differ likewise."""
    matrix = center_columns(matrix[:, np.ptp(matrix, axis=0) > 1e-9])
    if not matrix.size or np.ptp(row_means := matrix.mean(axis=1)) < 1e-9:
        return False
    indicators = labels == np.unique(labels)[:, None]
    sizes = indicators.sum(axis=1)
    class_means = indicators @ matrix / sizes[:, None]
    shifts = class_means.mean(axis=1)
    between_squares = sizes @ np.square(class_means).sum(axis=1)
    chance_squares = (
        (np.square(matrix).sum() - between_squares) * (len(sizes) - 1) / max(len(labels) - len(sizes), 1)
    )
    if sizes @ shifts**2 * matrix.shape[1] < _MIN_EXPLAINED_FRACTION * (between_squares - chance_squares):
        return False
    if np.mean((sizes * shifts) @ class_means > 0) < min_concordance:
        return False
    return bool(
        scipy.stats.kruskal(*(row_means[is_member] for is_member in indicators)).pvalue < _SIGNIFICANCE_LEVEL
    )
