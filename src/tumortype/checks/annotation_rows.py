"""Detect matrix rows that are sample annotations and reveal the class: class codes, scores or survival times."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtr

from tumortype.arrays import Floats, Ints, Mask, compute_robust_std, divide_or_zero
from tumortype.checks.dataset import Dataset
from tumortype.cohort.gene_table import NameStatus, load_gene_table
from tumortype.findings import Finding
from tumortype.scales.definitions import MAX_LOG_VALUE

# With fewer rows or samples, there is no background to compare a row with.
_MIN_ROW_COUNT, _MIN_SAMPLE_COUNT = 5, 10
# Classes whose means are this many SDs apart are classified with an error of 35%.
_MIN_EFFECT_SIZE = 0.75
# The number of candidate rows and of background rows. A row that hundreds of genes outperform reveals nothing more.
_SUBSAMPLE_SIZE = 200
# A property is common if this fraction of a row's values have it: nine in ten measurements have a nonzero last digit.
_COMMON_FRACTION = 0.8
# `_MAX_CODE` bounds class codes, grades, and Allred or Gleason scores; `_MAX_SCORE` bounds percentages.
_MAX_CODE, _MAX_SCORE = 10, 100

_TOKEN = re.compile(r"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])\d*|\d+")
# A row is clinical if its id starts or ends with the first kind of word, or ends with the second.
_CLINICAL_WORD = re.compile(
    r"os|pfs|dfs|rfs|dmfs|bmi|tmb|pam50|age|sex|days|weeks|months|years|pct|percent|gleason"
)
_CLINICAL_NOUN = re.compile(
    r"ihc|(alive|batch|class|cluster|code|cohort|condition|dead|death|diagnosis|event|gender|grade|group|histology"
    r"|index|label|nodes|outcome|phenotype|positive|probability|proliferation|purity|recurrence|relapse|response|risk"
    r"|\w*score|signature|size|stage|status|subtype|survival|target|time|tumou?r|type)\d*"
)
# Stains and serum markers, which a sheet records as scores under the name of their protein.
_CLINICAL_MARKER = re.compile(
    r"ki67|mib1|er|pr|pgr|ar|her2|p53|p16|pdl1|tils?|psa|cea|afp|ca125|ca199|ldh|crp|wbc"
)


def move_annotation_rows(data: Dataset) -> Dataset:
    """Move to `data.samples` each row that discriminates the classes and is no gene, by its values or its id."""
    if data.labels is None or len(data.gene_ids) < _MIN_ROW_COUNT or len(data.values) < _MIN_SAMPLE_COUNT:
        return data
    if not len(candidates := _find_discriminative_rows(data)):
        return data
    with np.errstate(all="ignore"):
        is_annotation = _has_atypical_values(data, candidates)
    if data.named:
        is_annotation |= [_is_clinical_row(data, index) for index in candidates]
    indices = np.sort(candidates[is_annotation])
    if not 0 < len(indices) <= len(data.gene_ids) / 2:
        return data
    names = [str(name) for name in data.gene_ids[indices]]
    annotations = pd.DataFrame(data.values[:, indices], data.samples.index, names).map(
        "{:g}".format, na_action="ignore"
    )
    annotations = annotations.rename(
        columns=lambda name: f"{name} (in data)" if name in data.samples else name
    )
    samples = pd.concat(
        [data.samples, annotations.loc[:, ~annotations.columns.duplicated()].astype(object)], axis=1
    )
    data = data.drop_genes(np.isin(np.arange(len(data.gene_ids)), indices))
    return replace(data, samples=samples).with_findings(
        Finding("rows_not_genes", level="warning", names=names)
    )


def _compute_class_moments(values: Floats, labels: Ints) -> tuple[Floats, Floats, Floats]:
    """Return the (C, g) counts and means of the observed values, and their (g,) variances within classes."""
    indicators = (labels == np.arange(labels.max() + 1)[:, None]).astype(float)
    sums = indicators @ values
    counts = np.broadcast_to(indicators.sum(axis=1)[:, None], sums.shape)
    if not np.isfinite(sums).all():
        is_observed = np.isfinite(values)
        values = np.where(is_observed, values, 0)
        sums, counts = indicators @ values, indicators @ is_observed
    means, squares = divide_or_zero(sums, counts), np.einsum("ij,ij->j", values, values)
    # The lower bound is the rounding error of the subtraction.
    residual_squares = np.maximum(squares - (sums * means).sum(axis=0), 1e-12 * squares)
    return counts, means, residual_squares / np.maximum(counts.sum(axis=0) - len(indicators), 1)


def _find_discriminative_rows(data: Dataset) -> Ints:
    """Return the rows in which some class differs clearly from the rest, strongest first."""
    strengths = np.zeros(len(data.gene_ids))
    chunk_size = max(512, 2**20 // len(data.values))
    for start in range(0, len(strengths), chunk_size):
        with np.errstate(all="ignore"):
            values = data.values[:, start : start + chunk_size]
            if not data.transform.definition.is_logarithmic:
                # A fourth root shortens the tail about as a logarithm does, and is faster.
                values = np.sqrt(np.sqrt(np.maximum(values, 0)))
            counts, means, variances = _compute_class_moments(values, data.label_codes)
            rest_counts = counts.sum(axis=0) - counts
            rest_means = ((counts * means).sum(axis=0) - counts * means) / rest_counts
            effect_sizes = np.abs(means - rest_means) / np.sqrt(variances)
            t = effect_sizes / np.sqrt(1 / counts + 1 / rest_counts)
        strengths[start : start + chunk_size] = np.where(
            (effect_sizes > _MIN_EFFECT_SIZE) & (t > 3), t, 0
        ).max(axis=0)
    indices = np.flatnonzero(strengths)
    return indices[np.argsort(-strengths[indices], kind="stable")[:_SUBSAMPLE_SIZE]]


def _has_atypical_values(data: Dataset, candidates: Ints) -> Mask:
    """Mark the candidates whose values have a property that is rare among the other rows."""
    gene_count, scale = len(data.gene_ids), data.transform.definition
    subsample = data.values[:: -(-len(data.values) // 100)]
    values, background = subsample[:, candidates], subsample[:, :: -(-gene_count // _SUBSAMPLE_SIZE)]
    background = background[:, np.fmax.reduce(background) > np.fmin.reduce(background)]
    is_atypical = np.zeros(len(candidates), dtype=bool)
    if background.shape[1] < _MIN_ROW_COUNT:
        return is_atypical
    # Rare is 1% of the rows or, in a panel, up to five that are at most a fifth.
    max_fraction = max(0.01, min(5 / gene_count, 0.2))
    # Tens, integers or tenths among finer measurements. Large values can lose their decimals by rounding.
    is_small = np.mean(np.abs(values) >= _MAX_SCORE, axis=0) < 0.5
    for step in (10, 1, 0.1):
        fractions = _compute_off_grid_fractions(background, step)
        if np.median(fractions) > _COMMON_FRACTION and np.mean(fractions == 0) <= max_fraction:
            is_atypical |= is_small & (_compute_off_grid_fractions(values, step) == 0)
    fractions = _compute_off_grid_fractions(background, 1)
    # Codes, unless all rows are codes, as mutations are. Rounded log values are as underdispersed as codes.
    if np.fmax.reduce(background, axis=None) > _MAX_CODE:
        is_code = ~(values % 1 > 0).any(axis=0) & (np.fmax.reduce(values) <= _MAX_CODE)
        is_rounded_log = scale.is_logarithmic and np.median(fractions) <= 0.5
        is_atypical[is_code] |= _is_underdispersed(
            data, candidates[is_code], must_be_constant=bool(is_rounded_log)
        )
    # Large values among logarithms.
    is_background_log = np.median(fractions) > _COMMON_FRACTION and _has_symmetric_genes(background)
    if (
        is_background_log
        and not scale.is_decreasing
        and _exceeds_log_range(background).mean() <= max_fraction
    ):
        is_atypical |= _exceeds_log_range(values)
    # Fractions among counts, and negative values among unlogged ones. In a panel, one gene can be alone in that.
    if gene_count >= _SUBSAMPLE_SIZE:
        if np.mean(fractions > 0.5) <= max_fraction:
            is_atypical |= _compute_off_grid_fractions(values, 1) > _COMMON_FRACTION
        if not scale.is_logarithmic and (background < 0).any(axis=0).mean() <= max_fraction:
            is_atypical |= np.mean(values < 0, axis=0) > 1 - _COMMON_FRACTION
    return is_atypical


def _compute_off_grid_fractions(values: Floats, step: float) -> Floats:
    """Return each column's fraction of values above its floor that are no multiple of `step`; 0.5 if there are few."""
    is_above_floor, multiples = values > np.fmin.reduce(values), values / step
    off_grid_counts = np.sum(is_above_floor & (np.abs(multiples - np.rint(multiples)) > 1e-4), axis=0)
    counts = is_above_floor.sum(axis=0)
    return np.where(counts >= 5, off_grid_counts / np.maximum(counts, 1), 0.5)


def _exceeds_log_range(values: Floats) -> Mask:
    # The log intensities of the most abundant proteins slightly exceed `MAX_LOG_VALUE`.
    return np.mean(np.abs(values) > 1.3 * MAX_LOG_VALUE, axis=0) > 0.1


def _has_symmetric_genes(values: Floats) -> bool:
    """Return True if the median gene is symmetric over the samples, unlike unlogged expression."""
    skewness = (np.nanmean(values, axis=0) - np.nanmedian(values, axis=0)) / np.nanstd(values, axis=0)
    return bool(np.median(skewness) < 0.2)


def _is_underdispersed(data: Dataset, indices: Ints, *, must_be_constant: bool) -> Mask:
    """Mark the rows that vary less within classes than Poisson counts at these depths, by Fisher's dispersion test."""
    values, labels = data.values[:, indices], data.label_codes
    counts, means, _ = _compute_class_moments(values, labels)
    squares = counts * (_compute_class_moments(values**2, labels)[1] - means**2)
    depths = data.library_sizes if data.transform.definition.is_per_million else np.ones(len(labels))
    class_depths = [depths[labels == code] for code in range(len(counts))]
    depth_cvs = np.array([[compute_robust_std(sizes) / sizes.mean()] for sizes in class_depths])
    dispersions = divide_or_zero(squares, np.abs(means) + np.square(depth_cvs * means)).sum(axis=0)
    degrees = np.sum((counts - 1) * (means != 0), axis=0)
    # Among thousands of low-expression genes, one can have exactly one read in each of a dozen samples.
    return (degrees > 12) & (dispersions < 1e-9 if must_be_constant else chdtr(degrees, dispersions) < 1e-6)


def _is_clinical_row(data: Dataset, index: int) -> bool:
    """Return True for an id of clinical words, or a clinical marker's name with the values of a score."""
    gene_id = str(data.gene_ids[index]).strip()
    if not (tokens := [token.casefold() for token in _TOKEN.findall(gene_id)]):
        return False
    if _CLINICAL_MARKER.fullmatch("".join(tokens)):
        return _is_score(data, index) and not _is_approved_symbol_among_symbols(gene_id, data.gene_ids)
    if not (
        any(map(_CLINICAL_WORD.fullmatch, (tokens[0], tokens[-1]))) or _CLINICAL_NOUN.fullmatch(tokens[-1])
    ):
        return False
    table = load_gene_table()
    is_gene = gene_id.upper() in table.codes or gene_id.casefold() in table.names
    # A word that many ids share, as in `target_1` and `target_2`, is part of the naming scheme.
    other_ids = data.gene_ids[:: 1 + len(data.gene_ids) // _SUBSAMPLE_SIZE].astype(str)
    stem = re.sub(r"[\W\d_]+$", "", gene_id)
    return not is_gene and sum(other_id.startswith(stem) for other_id in other_ids) <= 5


def _is_score(data: Dataset, index: int) -> bool:
    """Return True for integers from 0 to `_MAX_SCORE` that, unlike a gene's reads, do not follow the library size."""
    is_observed = ~np.isnan(data.values[:, index])
    values, labels = data.values[is_observed, index], data.label_codes[is_observed]
    if (values % 1).any() or values.min() < 0 or values.max() > _MAX_SCORE or len(set(values)) < 2:
        return False
    if data.transform.definition.is_logarithmic:
        return bool(values.max() > MAX_LOG_VALUE)
    ranks = (
        pd.DataFrame({"value": values, "depth": data.library_sizes[is_observed]})
        .groupby(labels)
        .rank(pct=True)
    )
    return not ranks.corr().iloc[0, 1] * np.sqrt(len(values)) > 3


def _is_approved_symbol_among_symbols(gene_id: str, gene_ids: pd.Index) -> bool:
    codes = load_gene_table().codes
    is_approved = codes.get(gene_id.upper(), NameStatus.ALIAS) % len(NameStatus) == NameStatus.CURRENT
    other_ids = gene_ids[:: 1 + len(gene_ids) // _SUBSAMPLE_SIZE].astype(str)
    symbol_fraction = np.mean(
        [name.upper() in codes and not name.startswith("ENSG") and not name.isdigit() for name in other_ids]
    )
    return bool(is_approved and symbol_fraction > 0.5)
