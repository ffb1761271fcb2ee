"""Report missing values and outlying samples. These findings change no result."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tumortype.arrays import Floats, compute_robust_std, divide_or_zero
from tumortype.checks.dataset import Dataset
from tumortype.findings import Finding

# Fewer samples or genes have no typical spread to compare with.
_MIN_COUNT = 8
# An outlier's distance exceeds both this multiple of the median distance and this robust z-score.
_MIN_DISTANCE_RATIO, _MIN_Z_SCORE = 1.75, 5.0


def report_sample_quality(data: Dataset) -> Iterator[Finding]:
    """Yield the findings about missing values and outlying samples."""
    yield from _report_missing_values(data)
    # A distance is known to a few percent from far fewer genes than a transcriptome has.
    gene_count = int(np.clip(1_000_000 // len(data.values), 200, 2_000))
    yield from _report_outliers(
        data, data.get_log_values(slice(None, None, -(-len(data.gene_ids) // gene_count)))
    )


def _report_missing_values(data: Dataset) -> Iterator[Finding]:
    if not np.isnan(data.values.min()):
        return
    is_missing = np.isnan(data.values)
    counts = is_missing.sum(axis=1)
    yield Finding(
        "missing_values",
        value_count=counts.sum(),
        percent=100 * is_missing.mean(),
        sample_count=np.count_nonzero(counts),
        gene_count=np.count_nonzero(is_missing.any(axis=0)),
    )
    if sample_ids := sorted(map(str, data.sample_ids[2 * counts > len(data.gene_ids)])):
        yield Finding("mostly_missing", level="warning", sample_count=len(sample_ids), sample_ids=sample_ids)


def _report_outliers(data: Dataset, log_values: Floats) -> Iterator[Finding]:
    if min(log_values.shape) < _MIN_COUNT:
        return
    log_values = np.where(np.isinf(log_values), np.nan, log_values)
    distances = _compute_distances_from_median(log_values)
    # The distance from a class's own median counts if it is smaller, since a distinct class is no outlier.
    if data.labels is not None:
        for code in np.flatnonzero(np.bincount(data.label_codes[data.label_codes >= 0]) > 2):
            is_member = data.label_codes == code
            distances[is_member] = np.fmin(
                distances[is_member], _compute_distances_from_median(log_values[is_member])
            )
    if len(log_distances := np.log(distances[distances > 0])) < _MIN_COUNT:
        return
    ratios = pd.Series(distances / np.exp(np.median(log_distances)), data.sample_ids.astype(str))
    min_ratio = max(
        _MIN_DISTANCE_RATIO,
        np.exp(_MIN_Z_SCORE * compute_robust_std(log_distances)),
    )
    if len(ratios := ratios[ratios > min_ratio].sort_index().sort_values(ascending=False, kind="stable")):
        yield Finding(
            "outlying_samples",
            level="warning",
            sample_count=len(ratios),
            max_ratio=ratios.max(),
            sample_ids=ratios.index.tolist(),
        )


def _compute_distances_from_median(values: Floats) -> Floats:
    """Return each row's root mean square difference from the column medians, or 0 if it has no values."""
    is_observed = ~np.isnan(values)
    values, is_observed = values[:, is_observed.any(axis=0)], is_observed[:, is_observed.any(axis=0)]
    differences = np.nan_to_num(values - (np.median if is_observed.all() else np.nanmedian)(values, axis=0))
    return np.sqrt(divide_or_zero(np.vecdot(differences, differences), is_observed.sum(axis=1)))
