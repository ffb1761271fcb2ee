"""Detect human samples whose expression contradicts the sex in the sample sheet, which suggests a sample swap."""

import numpy as np
import pandas as pd

from tumortype.arrays import Floats, compute_robust_std
from tumortype.checks.dataset import Dataset
from tumortype.cohort.columns import normalize_name
from tumortype.cohort.gene_ids import find_genes
from tumortype.findings import Finding

_SEX_GENES = ("XIST", "RPS4Y1", "DDX3Y", "KDM5D", "EIF1AY", "UTY", "USP9Y")
_SEX_HEADINGS = ("sex", "gender", "sexch1", "genderch1", "characteristicssex", "patientsex", "patientgender")
_IS_MALE = {"m": 1, "male": 1, "man": 1, "f": 0, "female": 0, "woman": 0}
# The log2 difference between the sexes that is assumed if the sheet has too few of one. It is larger in RNA-seq.
_DEFAULT_SEX_DIFFERENCE = 5.0
# Tumors can lose the Y chromosome or XIST, so a score must lie this far toward the other sex's median.
_MIN_RELATIVE_DISTANCE = 0.8


def find_sex_mismatches(data: Dataset) -> pd.Series:
    """Return the sex that expression indicates, by sample id, for the samples whose sheet gives the other."""
    no_mismatches = pd.Series(dtype=str)
    headings = [heading for heading in data.samples if normalize_name(str(heading)) in _SEX_HEADINGS]
    if not headings or not data.named or data.is_combined or (scores := _compute_male_scores(data)) is None:
        return no_mismatches
    is_male = (
        data.samples[headings[0]]
        .astype(str)
        .str.strip()
        .str.lower()
        .map(_IS_MALE)
        .to_numpy(float, na_value=np.nan)
    )
    groups = [scores[(is_male == sex) & ~np.isnan(scores)] for sex in (0, 1)]
    if max(map(len, groups)) < 3:
        return no_mismatches
    female, male = (np.median(group) if len(group) >= 3 else np.nan for group in groups)
    female = male - _DEFAULT_SEX_DIFFERENCE if np.isnan(female) else female
    male = female + _DEFAULT_SEX_DIFFERENCE if np.isnan(male) else male
    # On some platforms these genes are not measured well enough to separate the sexes.
    robust_std = min(compute_robust_std(group) for group in groups if len(group) >= 3)
    if male - female <= max(2, 4 * robust_std):
        return no_mismatches
    is_mismatch = (
        np.abs(is_male - np.clip((scores - female) / (male - female), 0, 1)) > _MIN_RELATIVE_DISTANCE
    )
    return pd.Series(np.where(is_male == 1, "female", "male"), data.sample_ids)[is_mismatch]


def report_sex_mismatches(data: Dataset) -> list[Finding]:
    sample_ids = sorted(map(str, find_sex_mismatches(data).index))
    return (
        [Finding("sex_mismatch", level="warning", sample_count=len(sample_ids), sample_ids=sample_ids)]
        if sample_ids
        else []
    )


def _compute_male_scores(data: Dataset) -> Floats | None:
    """Return the mean log expression of the Y genes minus that of XIST, or None if there is no Y gene."""
    indices = find_genes(_SEX_GENES, map(str, data.gene_ids))
    if (indices[1:] < 0).all():
        return None
    log_values = pd.DataFrame(data.get_log_values(indices[indices >= 0]))
    xist = log_values.pop(0) if indices[0] >= 0 else 0
    return np.asarray(log_values.mean(axis=1) - xist)
