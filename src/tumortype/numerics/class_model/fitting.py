"""Fit a `ClassModel` to the training rows of one cohort or several."""

import numpy as np

from tumortype.arrays import CACHE_ELEMENTS, Floats, Ints, Mask, divide_or_zero, split_range, take_submatrix
from tumortype.numerics.batch.matrix import Matrix
from tumortype.numerics.class_model.model import ClassModel
from tumortype.numerics.class_model.pooling import CohortMoments, pool_cohorts
from tumortype.numerics.factors import compute_low_leverage_components
from tumortype.scales.inference import infer_scale

# A transcriptome has fewer expressed genes. Of a methylation array, the most variable probes are kept.
MAX_GENE_COUNT = 25_000
# Limits on cost. Means use all rows and loadings cover all genes, but the covariance is estimated from a subsample
# with equal classes, and its factors from the most variable genes. With 30 rows a class, a pan-cancer model loses
# 10 points of accuracy on metastases.
_COVARIANCE_ROW_COUNT, _MIN_COVARIANCE_ROWS_PER_CLASS, _FACTOR_GENE_COUNT = 400, 80, 2_000
# A pan-cancer model needs about this many factors: 30 cost it 4 points of accuracy.
_MAX_FACTOR_COUNT = 100
_ROWS_PER_FACTOR, _MAX_ROW_WEIGHT = 4, 4
# More residuals than this are held in single precision, which halves their memory and the time of their factors.
_MAX_DOUBLE_PRECISION_SIZE = 2**21
# The rows that show whether a cohort's values are gene-centred.
_SCALE_ROW_COUNT = 100


def fit_class_model(
    matrix: Matrix, labels: Ints, is_training: Mask, class_count: int, *, gene_indices: Ints | None = None
) -> ClassModel:
    """Fit the uncalibrated model of the rows in `is_training` (N,), for `gene_indices` or for all genes.

    Genes are ordered by id and rows by sample id, so the order of the matrix does not change the result.
    """
    rows = matrix.order[is_training[matrix.order]]
    genes = _select_genes(matrix, is_training, gene_indices)
    cohort_codes = np.zeros(len(labels), dtype=np.intp) if matrix.cohorts is None else matrix.cohorts
    rows_per_class = max(_COVARIANCE_ROW_COUNT // class_count, _MIN_COVARIANCE_ROWS_PER_CLASS)
    is_sampled = np.zeros(len(labels), dtype=bool)
    is_sampled[subsample_classes(rows, labels, rows_per_class)] = True
    cohort_rows = [rows[cohort_codes[rows] == code] for code in dict.fromkeys(cohort_codes[rows].tolist())]
    cohorts = [
        _compute_moments(matrix, members, is_sampled, genes=genes, labels=labels, class_count=class_count)
        for members in cohort_rows
    ]
    moments, offsets = pool_cohorts(cohorts) if len(cohorts) > 1 else (cohorts[0], np.empty((0, len(genes))))
    sampled_rows = np.concatenate([members[is_sampled[members]] for members in cohort_rows])
    subjects = sampled_rows if matrix.groups is None else matrix.groups[sampled_rows]
    loadings = _compute_loadings(moments, subjects, cohort_codes[sampled_rows])
    offset_variances, offset_loadings = _summarize_offsets(offsets)
    model = ClassModel(
        gene_indices=genes,
        means=moments.means,
        variances=moments.variances + offset_variances,
        loadings=np.vstack([loadings, offset_loadings]),
        class_sizes=moments.class_sizes.astype(np.intp),
        is_centered=moments.is_centered,
    )
    return model.select_genes(moments.is_measured)


def get_log_values(matrix: Matrix, rows: Ints, genes: Ints) -> Floats:
    """Return the (n, g) log values of `rows` and `genes`, with NaN for missing elements."""
    values = take_submatrix(matrix.values, rows, genes)
    values += matrix.offsets[genes]
    if matrix.missing_values is not None:
        mask_columns = matrix.mask_columns[genes]
        is_missing = take_submatrix(matrix.missing_values.mask, rows, mask_columns) & (mask_columns >= 0)
        values = np.where(is_missing, np.nan, values)
    return values


def subsample_classes(rows: Ints, labels: Ints, max_class_size: int) -> Ints:
    """Return at most `max_class_size` evenly spaced `rows` of each class."""
    classes = [rows[labels[rows] == code] for code in np.unique(labels[rows])]
    sizes = [min(len(members), max_class_size) for members in classes]
    subsamples = (
        members[np.arange(size) * len(members) // size] for members, size in zip(classes, sizes, strict=True)
    )
    return np.concatenate([rows[:0], *subsamples])


def _select_genes(matrix: Matrix, is_training: Mask, gene_indices: Ints | None) -> Ints:
    """Return at most `MAX_GENE_COUNT` columns, sorted by gene id."""
    genes = np.delete(np.arange(matrix.n_genes), matrix.excluded) if gene_indices is None else gene_indices
    genes = genes[np.argsort(matrix.gene_ranks[genes])]
    if len(genes) <= MAX_GENE_COUNT:
        return genes
    weights = is_training / is_training.sum()
    variances = np.einsum("i,ij,ij->j", weights, matrix.values, matrix.values) - np.square(
        weights @ matrix.values
    )
    return genes[np.sort(np.argsort(-variances[genes].astype(np.float32), kind="stable")[:MAX_GENE_COUNT])]


def _compute_moments(
    matrix: Matrix, rows: Ints, is_sampled: Mask, *, genes: Ints, labels: Ints, class_count: int
) -> CohortMoments:
    """Compute the moments of one cohort's `rows`. Those in `is_sampled` (N,) give the residuals."""
    indicators = np.zeros((class_count, matrix.n_samples))
    indicators[labels[rows], rows] = 1
    class_sizes = indicators.sum(axis=1)
    counts = np.repeat(class_sizes[:, None], matrix.n_genes, axis=1)
    if matrix.missing_values is not None:
        counts[:, matrix.missing_values.genes] -= indicators @ matrix.missing_values.mask
    counts, sums = counts[:, genes], (indicators @ matrix.values)[:, genes]
    # A class's only value in a gene would disclose that sample's value, so it is replaced by the overall mean.
    has_mean = counts >= np.clip(class_sizes, 1, 2)[:, None]
    overall_means = divide_or_zero(sums.sum(axis=0), counts.sum(axis=0))
    means = np.where(has_mean, divide_or_zero(sums, counts), overall_means) + matrix.offsets[genes]
    is_measured = has_mean.any(axis=0)

    sampled_rows = rows[is_sampled[rows]]
    scale_values = get_log_values(matrix, rows[:: 1 + len(rows) // _SCALE_ROW_COUNT], genes[is_measured])
    is_centered, sampled_labels = infer_scale(scale_values, "log").is_centered, labels[sampled_rows]
    # Classes count equally, up to a weight at which a few samples would decide the covariance.
    sampled_sizes = np.bincount(sampled_labels)[sampled_labels]
    row_weights = np.minimum(sampled_sizes.max(initial=1) / sampled_sizes, _MAX_ROW_WEIGHT)
    is_large = len(sampled_rows) * len(genes) > _MAX_DOUBLE_PRECISION_SIZE
    residuals = np.empty((len(sampled_rows), len(genes)), dtype=np.float32 if is_large else float)
    degrees_of_freedom = np.zeros(len(genes))
    for chunk in split_range(len(sampled_rows), 4 * CACHE_ELEMENTS // max(len(genes), 1)):
        values = get_log_values(matrix, sampled_rows[chunk], genes)
        values -= means[sampled_labels[chunk]]
        is_observed = ~np.isnan(values) & is_measured
        values[~is_observed] = 0
        # A sample's overall intensity is a nuisance factor of the regression, and no part of its genes' variances.
        values -= divide_or_zero(values.sum(axis=1), is_observed.sum(axis=1))[:, None]
        values *= is_observed
        np.multiply(values, np.sqrt(row_weights[chunk, None]), out=residuals[chunk])
        degrees_of_freedom += row_weights[chunk] * (1 - 1 / class_sizes[sampled_labels[chunk]]) @ is_observed
    return CohortMoments(class_sizes, means, is_measured, residuals, degrees_of_freedom, is_centered)


def _compute_loadings(moments: CohortMoments, subjects: Ints, cohorts: Ints) -> Floats:
    """Return (k, g) principal components of the standardised residuals, in log2 units.

    `subjects` and `cohorts` are the (n,) codes of the residuals' rows.
    """
    residuals, variances = moments.residuals, moments.variances
    if not variances.any():
        return np.empty((0, len(variances)))
    total_variances = (variances + moments.means.var(axis=0)).astype(np.float32)
    genes = np.argsort(-total_variances, kind="stable")[:_FACTOR_GENE_COUNT]
    scales = np.sqrt(variances[genes] + np.median(variances[variances > 0]))
    factor_count = min(min(len(residuals), len(genes)) // _ROWS_PER_FACTOR, _MAX_FACTOR_COUNT)
    scaled = residuals.take(genes, axis=1)
    scaled /= scales
    # Noisy samples would each take a component, which may not be stored. So no row exceeds the median norm.
    norms = np.linalg.norm(scaled, axis=1)
    row_weights = np.minimum(divide_or_zero(np.median(norms), norms), 1)
    # A gross outlier keeps its excess, so that its leverage shows and no stored component reproduces it. It is judged
    # within its cohort, because a cohort with more genes has larger norms throughout.
    for code in np.unique(cohorts):
        cohort_norm = np.median(norms[cohorts == code])
        is_outlier = (cohorts == code) & (norms > 2 * cohort_norm)
        row_weights[is_outlier] = 1 if cohort_norm <= np.median(norms) else np.median(norms) / cohort_norm
    scaled *= row_weights[:, None]
    weights = compute_low_leverage_components(scaled, factor_count, subjects)
    return divide_or_zero(weights @ residuals, np.sqrt(moments.degrees_of_freedom))


def _summarize_offsets(offsets: Floats) -> tuple[Floats, Floats]:
    """Return (g,) variances and (K, g) loadings that represent the cohorts' (K, g) `offsets` as noise."""
    degrees_of_freedom = np.maximum((~np.isnan(offsets)).sum(axis=0) - 1, 0)
    loadings = divide_or_zero(np.nan_to_num(offsets), np.sqrt(2 * degrees_of_freedom))
    variances = 2 * np.square(loadings).sum(axis=0)
    variances[degrees_of_freedom == 0] = divide_or_zero(variances.sum(), np.count_nonzero(degrees_of_freedom))
    return variances, loadings[loadings.any(axis=1)]
