"""Detect label information that was put into the values before the file was made.

Cross-validation cannot undo such a leak, so a result that has one makes no claim to beat chance.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from tumortype.arrays import Floats, Ints, Mask, compute_orthonormal_basis, divide_or_zero
from tumortype.checks.batch_columns import find_batch_columns
from tumortype.checks.dataset import Dataset
from tumortype.checks.profiles import center_columns, find_nearest_neighbors, select_expressed_genes
from tumortype.findings import Finding

# With fewer genes or samples, the tests below have no power.
_MIN_GENE_COUNT, _MIN_SAMPLE_COUNT = 10, 10
_MAX_GENE_COUNT = 500
# A leak's statistic is below that of every simulation, and below half of their median.
_SIMULATION_COUNT = 500
# At a sample between two others, their directions are opposite. Measured samples have cosines above -0.8.
_MAX_INTERPOLATION_COSINE = -0.99
# One source is among the first number of nearest neighbors, and the other among the second.
_NEAR_NEIGHBOR_COUNT, _NEIGHBOR_COUNT = 10, 100


def detect_leaks(data: Dataset) -> Dataset:
    """Add a finding to `data.leaks` for each leak that the values show."""
    if not data.has_classes or len(data.gene_ids) < _MIN_GENE_COUNT or len(data.values) < _MIN_SAMPLE_COUNT:
        return data
    # Sorting by id makes the subsample independent of the order of the columns.
    gene_indices = data.gene_order[:: 1 + len(data.gene_ids) // _MAX_GENE_COUNT]
    log_values = _standardize(data.get_log_values(gene_indices))
    if log_values.shape[1] < _MIN_GENE_COUNT:
        return data
    leaks = (
        *_check_gene_selection(data, log_values),
        *_check_batch_correction(data, log_values),
        *_check_interpolation(data),
    )
    return replace(data, leaks=(*data.leaks, *leaks)).with_findings(*leaks) if leaks else data


def _check_gene_selection(data: Dataset, log_values: Floats) -> Iterator[Finding]:
    """Detect genes that were selected for their association with these labels in these samples.

    A signature from other samples has no null genes either. But sampling noise spreads its test statistics, whereas
    selection cuts them off at a threshold.
    """
    labels, values = data.label_codes[data.order], log_values[data.order]
    contrasts = _build_basis(labels)
    effects = contrasts.T @ values
    residuals = values - contrasts @ effects
    residual_norms, effect_norms = np.linalg.norm(residuals, axis=0), np.linalg.norm(effects, axis=0)
    if (degrees := len(labels) - len(effects) - 1) < 1:
        return
    statistics = effect_norms / np.maximum(residual_norms, 1e-9) * np.sqrt(degrees)
    p_values = fdtrc(len(effects), degrees, statistics**2 / len(effects))
    # A table of another contrast is no leak, so these labels must also give small p-values.
    if np.median(p_values) > 0.1:
        return
    for heading, column in data.p_values.items():
        if column.count() >= _MIN_GENE_COUNT and column.quantile(0.98) <= 0.05:
            yield Finding("leak.p_value_column", level="warning", column=str(heading))
            return
    # For standard normal noise the lower tail measures 1.5, so a tail above half of that needs no simulation.
    if np.quantile(p_values, 0.98) > 0.2 or _measure_lower_tail(statistics) > 0.75:
        return
    # Simulate the narrowest distribution that sampling allows: equal true effects, with the genes' own correlations.
    rng, unit_residuals = np.random.default_rng(0), divide_or_zero(residuals, residual_norms)
    noise = sum(
        direction * (rng.standard_normal((_SIMULATION_COUNT, len(labels))) @ unit_residuals)
        for direction in divide_or_zero(effects, effect_norms)
    )
    if _is_below_simulations(_measure_lower_tail(statistics), _measure_lower_tail(noise)):
        yield Finding("leak.selected_genes", level="warning", gene_count=len(data.gene_ids))


def _check_batch_correction(data: Dataset, log_values: Floats) -> Iterator[Finding]:
    """Detect a correction that was given the labels: within classes, batches differ less than chance allows."""
    if not data.detects_confounders:
        return
    columns = find_batch_columns(data.samples, data.labels)
    if data.batches is not None:
        columns[data.source.get("batch_column") or "batches"] = pd.Series(data.batches)
    for heading, column in columns.items():
        batches = pd.factorize(column.astype(str), sort=True, use_na_sentinel=False)[0]
        # A subject that is measured in several batches makes them similar too.
        is_crossed = len(set(zip(data.subjects, batches, strict=True))) > data.subjects.max() + 1
        rows = data.independent_rows if is_crossed else data.order
        if 1 < len(set(batches[rows])) <= len(rows) / 3 and _is_overcorrected(
            log_values[rows], batches[rows], data.label_codes[rows]
        ):
            yield Finding("leak.batch_correction", level="warning", column=str(heading))
            return


def _is_overcorrected(values: Floats, batches: Ints, labels: Ints) -> bool:
    class_basis, batch_basis, values = (
        _build_basis(labels),
        _build_basis(batches),
        values - values.mean(axis=0),
    )
    # If the classes are balanced over the batches, the labels make no difference to a correction.
    if np.square(batch_basis.T @ class_basis).sum() < 0.02:
        return False
    # The batch contrasts that are independent of the classes. There are none if the two coincide.
    within = batch_basis - class_basis @ (class_basis.T @ batch_basis)
    if np.linalg.norm(within) < 1e-6:
        return False
    within_basis = compute_orthonormal_basis(within)
    residuals = values - class_basis @ (class_basis.T @ values)
    observed = np.square(within_basis.T @ residuals).sum()
    # A correction without the labels equalizes the batches' overall means instead.
    if observed >= np.square(batch_basis.T @ values).sum():
        return False
    # Permutation would give about this expected value. The comparison spares most studies the permutations.
    if observed >= within_basis.shape[1] * np.square(residuals).sum() / len(labels) / 2:
        return False
    rng, by_class = np.random.default_rng(0), np.argsort(labels, kind="stable")
    permutations = np.argsort(labels + rng.random((_SIMULATION_COUNT, len(labels))), axis=1)
    simulated = [np.square(within_basis[rows].T @ residuals[by_class]).sum() for rows in permutations]
    return _is_below_simulations(observed, np.array(simulated))


def _check_interpolation(data: Dataset) -> Iterator[Finding]:
    """Detect samples that lie on the line between two others of their class, as those made by SMOTE do."""
    gene_indices = select_expressed_genes(data)[0]
    values = _standardize(data.values[:, gene_indices[:: 1 + len(gene_indices) // 100]])
    if values.shape[1] < _MIN_GENE_COUNT:
        return
    is_interpolated = np.zeros(len(values), dtype=bool)
    for code in np.unique(data.label_codes):
        is_member = data.label_codes == code
        is_interpolated[is_member] = _mark_interpolated(values[is_member])
    # One or two could be coincidences in a small panel, and cannot move the error much.
    if is_interpolated.sum() > 2:
        sample_ids = sorted(map(str, data.sample_ids[is_interpolated]))
        yield Finding(
            "leak.interpolated_samples", level="warning", count=len(sample_ids), sample_ids=sample_ids
        )


def _mark_interpolated(values: Floats) -> Mask:
    if len(values) < 3:
        return np.zeros(len(values), dtype=bool)
    all_neighbors = find_nearest_neighbors(values, min(_NEIGHBOR_COUNT, len(values) - 1))[0]
    cosines = []
    for row, neighbors in zip(values, all_neighbors, strict=True):
        offsets = values[neighbors] - row
        directions = divide_or_zero(offsets, np.linalg.norm(offsets, axis=1, keepdims=True))
        cosines.append((directions[:_NEAR_NEIGHBOR_COUNT] @ directions.T).min())
    return np.array(cosines) < _MAX_INTERPOLATION_COSINE


def _standardize(values: Floats) -> Floats:
    """Return z-scores of the columns that vary, with 0 for missing values."""
    deviations = center_columns(values)
    stds = deviations.std(axis=0)
    return np.asarray(deviations[:, stds > 1e-9] / stds[stds > 1e-9])


def _build_basis(codes: Ints) -> Floats:
    """Return an orthonormal basis of the contrasts between the groups in `codes`."""
    indicators = (codes[:, None] == np.unique(codes)).astype(float)
    return compute_orthonormal_basis(indicators - indicators.mean(axis=0))


def _measure_lower_tail(statistics: Floats) -> Floats:
    """Return the distance from the 2nd to the 30th percentile along the last axis."""
    return np.ptp(np.quantile(statistics, [0.02, 0.3], axis=-1), axis=0)


def _is_below_simulations(observed: Floats | float, simulated: Floats) -> bool:
    return bool(observed < min(simulated.min(), np.median(simulated) / 2))
