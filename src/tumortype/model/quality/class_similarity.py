"""Checks that a sample resembles its called class, and is no mixture."""

import numpy as np

from tumortype.arrays import Mask
from tumortype.cohort.gene_ids import format_gene_labels
from tumortype.messages import Message
from tumortype.model.quality.flags import Flags, QualityFlag, ScoredSamples, Severity

# Classes whose means are fewer SDs apart are confused in over a quarter of their samples.
_MIN_SEPARATION = 1.35
# A class rivals the call beyond this fraction of its coefficient, whatever the platform's gain. An unseen class has
# rivals, however probable its nearest class is among the model's (benchmarks/ready_models).
_MAX_RIVAL_RATIO = 0.5
# An unseen class and another laboratory both fail the direct route's check, but the second keeps its marker levels.
# Such a sample needs these levels to be confident, and to get a call.
_MIN_FALLBACK_SIMILARITY, _MIN_CALLED_SIMILARITY = 0.75, 0.4
_MAX_NAMED_RIVALS = 3


def check_similarity(scored: ScoredSamples) -> Flags:
    """Flag samples that are unlike their called class, or unlike all classes."""
    report, called = scored.scores.similarity, scored.decision.called
    is_weak_fallback = report.similarities[np.arange(len(called)), called] < _MIN_FALLBACK_SIMILARITY
    is_weak_fallback &= [
        "direct" in reasons and reasons["direct"].code == "not_direct.dissimilar"
        for reasons in scored.rejections
    ]
    is_dissimilar = ~report.is_similar[np.arange(len(called)), called]
    # Dilution explains a low similarity only if the other class's markers are present.
    is_mixture = _mark_mixtures(scored) & (report.similarities[np.arange(len(called)), report.partners] > 0)
    for row in np.flatnonzero(is_dissimilar | report.is_unknown | is_weak_fallback).tolist():
        is_unknown = report.is_unknown[row] or (
            is_weak_fallback[row] and report.similarities[row].max() < _MIN_CALLED_SIMILARITY
        )
        values = {"name": scored.state.display_names[called[row]], "markers": _describe_markers(scored, row)}
        if is_unknown:
            yield row, QualityFlag("unknown_class", Severity.DISSIMILAR, **values)
        elif is_weak_fallback[row] or not is_mixture[row]:
            similar_codes = np.flatnonzero(report.is_similar[row])
            alternatives = (
                [called[row], *similar_codes] if len(similar_codes) == 1 and not is_weak_fallback[row] else []
            )
            yield row, QualityFlag("low_similarity", Severity.UNCERTAIN, alternatives, **values)


def check_mixtures(scored: ScoredSamples) -> Flags:
    """Flag samples with a substantial share of a second class."""
    state, report = scored.state, scored.scores.similarity
    is_relevant = _mark_mixtures(scored) & (report.partners != scored.biopsy_class)
    has_margin_check = _has_margin_check(scored) & ~state.is_normal[scored.decision.called]
    for row in np.flatnonzero(is_relevant & ~report.profile_match.is_uninformative).tolist():
        pair = int(scored.decision.called[row]), int(report.partners[row])
        shares = dict(zip(pair, (1 - report.partner_shares[row], report.partner_shares[row]), strict=True))
        first, second = sorted(pair, key=lambda code: (state.is_normal[code], -shares[code]))
        share = round(float(np.clip(shares[first], 0.1, 0.9)), 1)
        is_diluted = state.is_normal[second] and not state.is_normal[first]
        values = {"first": state.display_names[first], "second": state.display_names[second]}
        code = "mixture.diluted" if is_diluted else "mixture"
        # Whether a diluted tumour is still confident is left to `check_margin`, where that applies.
        severity = Severity.WARNING if is_diluted and has_margin_check[row] else Severity.UNCERTAIN
        yield (
            row,
            QualityFlag(code, severity, pair, **values, first_share=share, second_share=1 - share),
        )


def check_separation(scored: ScoredSamples) -> Flags:
    """Flag samples of another platform whose genes cannot separate their two most probable classes."""
    report, names = scored.scores.similarity, scored.state.display_names
    for row in np.flatnonzero((scored.routes != "direct") & (report.separations < _MIN_SEPARATION)).tolist():
        first, second = scored.decision.ranks[row, :2].tolist()
        values = {
            "gene_count": int(report.profile_match.gene_counts[row]),
            "first": names[first],
            "second": names[second],
        }
        yield row, QualityFlag("classes_not_separable", Severity.UNCERTAIN, (first, second), **values)


def check_margin(scored: ScoredSamples) -> Flags:
    """Flag samples of another platform in which other classes have a coefficient near that of the called class."""
    called, names = scored.decision.called, scored.state.display_names
    class_codes = np.arange(len(names))
    coefficients = scored.scores.similarity.coefficients
    limits = _MAX_RIVAL_RATIO * coefficients[np.arange(len(called)), called, None]
    is_rival = (coefficients > limits) & scored.is_possible
    for row in np.flatnonzero(_has_margin_check(scored)).tolist():
        rivals = np.flatnonzero(is_rival[row] & (class_codes != called[row]))
        if len(rivals) > _MAX_NAMED_RIVALS:
            yield row, QualityFlag("low_margin", Severity.UNCERTAIN, name=names[called[row]])
        elif not scored.decision.candidates[row, rivals].all():
            rival_names = [names[code] for code in rivals]
            yield (
                row,
                QualityFlag(
                    "low_margin.rivals", Severity.UNCERTAIN, [called[row], *rivals], names=rival_names
                ),
            )


def _mark_mixtures(scored: ScoredSamples) -> Mask:
    """Mark the mixtures with a possible class, or with normal tissue, which can dilute a tumour in any case."""
    partners = scored.scores.similarity.partners
    return (partners >= 0) & (scored.is_possible | scored.state.is_normal)[partners]


def _has_margin_check(scored: ScoredSamples) -> Mask:
    # With two classes, the probability is a function of the margin.
    return (scored.routes == "portable") & (len(scored.state.classes) > 2)


def _describe_markers(scored: ScoredSamples, row: int) -> Message | None:
    """Name the markers of the called class that are far below their mean, if there are any."""
    report, gene_ids = scored.scores.similarity, scored.state.gene_ids
    markers = slice(report.marker_genes.shape[1] // report.marker_classes.shape[1])
    limits = report.marker_means[row, markers, 0] - 2 * report.marker_stds[row, markers, 0]
    genes = report.marker_genes[row, markers]
    low_genes = genes[(genes >= 0) & (report.marker_values[row, markers] < limits)]
    return (
        Message("low_markers", genes=format_gene_labels(gene_ids[low_genes], gene_ids))
        if len(low_genes)
        else None
    )
