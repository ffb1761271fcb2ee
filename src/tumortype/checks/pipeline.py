"""The entry point of the data checks, for `inspect`, `evaluate`, `compare` and `train`."""

from collections.abc import Callable

from tumortype.checks.annotation_rows import move_annotation_rows
from tumortype.checks.batches.variables import find_other_associations
from tumortype.checks.dataset import Dataset
from tumortype.checks.equalization import equalize_technical_factors
from tumortype.checks.leaks import detect_leaks
from tumortype.checks.replicates.grouping import group_replicates
from tumortype.checks.sample_filters import (
    drop_empty_samples,
    drop_unlabelled_samples,
    mask_missing_codes,
    mask_missing_labels,
)
from tumortype.checks.sample_quality import report_sample_quality
from tumortype.checks.scale_outliers import drop_scale_outliers
from tumortype.checks.sex import report_sex_mismatches
from tumortype.errors import InputError
from tumortype.findings import Finding
from tumortype.scales.inference import infer_scale

# The wells of the largest common plate.
_MAX_QPCR_GENE_COUNT = 384


def report_possible_ct(data: Dataset) -> Dataset:
    """Warn if the scale was inferred as log, but could be Ct, in which case every gene's direction is reversed."""
    if (
        data.specified_scale == "auto"
        and data.transform.scale == "log"
        and infer_scale(data.values).may_be_ct
    ):
        return data.with_findings(Finding("possible_ct", level="warning"))
    return data


# Each check receives the output of the one before it.
CHECKS: tuple[Callable[[Dataset], Dataset], ...] = (
    mask_missing_labels,
    drop_unlabelled_samples,
    mask_missing_codes,
    drop_empty_samples,
    drop_scale_outliers,
    move_annotation_rows,
    report_possible_ct,
    group_replicates,
    detect_leaks,
    equalize_technical_factors,
)
# `combine` has checked each cohort's values, and those of different platforms are not comparable.
_COMBINED_CHECKS = (mask_missing_labels, drop_unlabelled_samples)


def check_data(data: Dataset) -> Dataset:
    """Apply each data correction, and record a finding for each change. Labels are optional."""
    for check in _COMBINED_CHECKS if data.is_combined else CHECKS:
        if len(data.values):
            data = check(data)
    return data


def collect_findings(data: Dataset) -> list[Finding]:
    """Return the findings of checked `data`, and compute those that no result depends on."""
    if not len(data.values) or data.is_combined:
        return list(data.findings)
    return [
        *data.findings,
        *report_sample_quality(data),
        *report_sex_mismatches(data),
        *find_other_associations(data),
    ]


def require_known_direction(data: Dataset) -> None:
    """Raise `InputError` if checked `data` fits on one qPCR plate and could be Ct values."""
    if len(data.gene_ids) <= _MAX_QPCR_GENE_COUNT and any(
        finding.kind == "possible_ct" for finding in data.findings
    ):
        raise InputError("ambiguous_scale.ct")
