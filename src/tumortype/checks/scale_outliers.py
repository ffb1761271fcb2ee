"""Exclude the few samples of a cohort that are on another scale than the rest."""

import numpy as np
import pandas as pd

from tumortype.arrays import Floats, Ints, Mask, compute_robust_std
from tumortype.checks.dataset import Dataset
from tumortype.findings import Finding
from tumortype.scales.definitions import MAX_LOG_VALUE, SCALE_TABLE
from tumortype.scales.inference import infer_scale

_MIN_SAMPLE_COUNT, _MIN_GENE_COUNT = 6, 10
# A larger fraction is a second batch, and the user must say which scale is right.
_MAX_OUTLIER_FRACTION = 0.25
# The factor by which an outlier's range differs from the median. log10 is 3.3 times narrower than log2. Valid arrays
# differ tenfold in intensity, and so do tumors in a panel of markers.
_LOG_FACTOR, _PANEL_LOG_FACTOR, _UNLOGGED_FACTOR = 3.0, 10.0, 30.0
_MAX_PANEL_SIZE = 200
# In log2. A smaller shift can be biology.
_MIN_SHIFT = 3.0
# An outlier is also this many robust SDs from the median.
_MIN_Z_SCORE = 5.0


def drop_scale_outliers(data: Dataset) -> Dataset:
    """Drop samples in other units, which would change the inferred scale of all others."""
    sample_count, gene_count = data.values.shape
    if sample_count < _MIN_SAMPLE_COUNT or gene_count < _MIN_GENE_COUNT:
        return data
    is_outlier = _mark_scale_outliers(data.values[:, :: -(-gene_count // 1000)], data.specified_scale)
    if not 0 < is_outlier.sum() <= _MAX_OUTLIER_FRACTION * sample_count or _is_class_majority(
        is_outlier, data.labels
    ):
        return data
    sample_ids = data.sample_ids[is_outlier].tolist()
    return data.drop_samples(is_outlier).with_findings(
        Finding("other_scale", level="warning", count=len(sample_ids), sample_ids=sample_ids)
    )


@np.errstate(divide="ignore", invalid="ignore")
def _mark_scale_outliers(values: Floats, specified_scale: str) -> Mask:
    low, median, high, maximum = _compute_percentiles(values)
    log_ranges = np.log(high - low)
    rows = np.flatnonzero(np.isfinite(log_ranges))
    if len(rows) < _MIN_SAMPLE_COUNT:
        return np.zeros(len(values), dtype=bool)
    typical_rows = rows[np.argsort(log_ranges[rows])][len(rows) // 4 : -(len(rows) // 4)]
    scale = SCALE_TABLE.get(specified_scale) or SCALE_TABLE[infer_scale(values[typical_rows]).scale]
    is_panel = values.shape[1] <= _MAX_PANEL_SIZE
    # Fractions, such as methylation, vary between samples as much as a panel of markers does.
    is_variable = is_panel or np.median(maximum[typical_rows]) <= 1
    # Ratios among log ratios, and the reverse, have the typical range.
    is_centered, is_positive = low < -(high - low) / 4, low >= 0
    is_outlier = (is_positive & is_centered[typical_rows].all()) | (
        is_centered & is_positive[typical_rows].all()
    )
    is_outlier &= not is_variable
    if is_panel:
        log_ranges = _limit_by_full_range(log_ranges, maximum - low, typical_rows)
    if scale.is_logarithmic:
        if not is_variable:
            is_outlier |= _mark_outliers(
                median, max(np.exp(np.median(log_ranges[typical_rows])) / 2, _MIN_SHIFT)
            )
        return is_outlier | _mark_outliers(
            log_ranges, np.log(_PANEL_LOG_FACTOR if is_variable else _LOG_FACTOR)
        )
    for row in np.flatnonzero(
        maximum < min(MAX_LOG_VALUE, np.median(maximum[typical_rows]) / _UNLOGGED_FACTOR)
    ):
        # A shallow library is small too, but holds integers.
        is_outlier[row] |= np.sum(values[row] % 1 > 0) > np.sum(values[row] > 0) / 2
    # Counts are divided by their depth, however much it varies.
    return (
        is_outlier
        if scale.is_per_million
        else is_outlier | _mark_outliers(log_ranges, np.log(_UNLOGGED_FACTOR))
    )


def _limit_by_full_range(log_ranges: Floats, full_ranges: Floats, typical_rows: Ints) -> Floats:
    """Shrink deviations that the maximum does not confirm: in a panel, one marker can set a sample's range."""
    center = np.median(log_ranges[typical_rows])
    with np.errstate(divide="ignore", invalid="ignore"):
        # The maximum is noisy, so it needs to confirm only half of the deviation.
        limits = 2 * np.log(full_ranges / np.median(full_ranges[typical_rows]))
    deviations = np.clip(log_ranges - center, np.minimum(limits, 0), np.maximum(limits, 0))
    return np.where(np.isfinite(log_ranges), center + deviations, log_ranges)


def _compute_percentiles(values: Floats) -> Floats:
    """Return (4, N) each sample's 5th, 50th, 95th and 100th percentile, or NaN if it has too few values."""
    sorted_values = np.sort(values, axis=1)
    last_indices = np.count_nonzero(sorted_values < np.inf, axis=1) - 1
    # At least one value is trimmed at each end, since it can be an entry error or an annotation row.
    trim_counts = np.maximum(last_indices // 20, 1)
    indices = np.stack([trim_counts, last_indices // 2, last_indices - trim_counts, last_indices], axis=1)
    return np.where(
        last_indices + 1 < _MIN_GENE_COUNT, np.nan, np.take_along_axis(sorted_values, indices, 1).T
    )


def _mark_outliers(measures: Floats, min_distance: float) -> Mask:
    finite_measures = measures[np.isfinite(measures)]
    distances = np.where(np.isfinite(measures), np.abs(measures - np.median(finite_measures)), 0)
    return distances > max(min_distance, _MIN_Z_SCORE * compute_robust_std(finite_measures))


def _is_class_majority(is_outlier: Mask, labels: np.ndarray | None) -> bool:
    """Return True if the outliers are most of a class, which can then really differ so much."""
    if labels is None or is_outlier.sum() < 2:
        return False
    codes = pd.factorize(labels)[0]
    return bool((np.bincount(codes, is_outlier) > np.bincount(codes) / 2).any())
