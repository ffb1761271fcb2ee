"""Checks of what a sample from another platform shows of its tissue, its gene ids and the sign of its values."""

import numpy as np

from tumortype.messages import Message
from tumortype.model.quality.flags import Flags, QualityFlag, ScoredSamples, Severity
from tumortype.numerics.class_model.adaptation import MIN_BATCH_SIZE
from tumortype.numerics.class_model.profile_match import CRITICAL_Z_SCORE
from tumortype.scales.inference import infer_scale

# As a fraction of a training sample's correlation with the profile. Log ratios have no profile, and scatter around 0.
_MAX_INVERTED_CORRELATION = -0.3
# With fewer genes, a valid sample too can fail the tests against shuffled ids.
_MIN_GENES_TO_REJECT = 100


def check_sign(scored: ScoredSamples) -> Flags:
    """Flag samples whose values decrease where the training values increase, and the others of such a file."""
    match = scored.scores.similarity.profile_match
    is_inverted = (match.z_scores < -CRITICAL_Z_SCORE) & ~match.is_uninformative
    # Log ratios scatter by as much whether the training profile is strong or faint.
    is_ratio = match.is_centered & (not scored.state.class_model.is_centered)
    scales = np.where(is_ratio, 1, match.expected_correlations)
    is_inverted &= match.correlations < _MAX_INVERTED_CORRELATION * scales
    # The faint profile of a model of ratios depends on the reference pool.
    is_inverted &= (not scored.state.class_model.is_centered) | (match.expected_correlations > 0.5)
    for row in np.flatnonzero(is_inverted).tolist():
        sample = scored.samples.matrix[scored.samples.rows[row]]
        may_be_ct = scored.samples.declared_scale != "ct" and (
            match.is_centered[row] or infer_scale(sample).may_be_ct
        )
        advice = Message("advice.ct" if may_be_ct else "advice.sign")
        yield (
            row,
            QualityFlag(
                "inverted_values", Severity.FAILURE, correlation=match.correlations[row], advice=advice
            ),
        )
    for row in np.flatnonzero(match.is_mirrored & ~is_inverted).tolist():
        yield row, QualityFlag("mirrored_values", Severity.UNCERTAIN)
    is_inverted |= match.is_mirrored
    if len(is_inverted) >= MIN_BATCH_SIZE and is_inverted.mean() > 0.5:
        for row in np.flatnonzero(~is_inverted).tolist():
            yield row, QualityFlag("inverted_file", Severity.UNCERTAIN)


def check_profile(scored: ScoredSamples) -> Flags:
    """Flag samples of another platform that show neither the training profile nor its covariation."""
    report = scored.scores.similarity
    match, is_centered_model = report.profile_match, scored.state.class_model.is_centered
    is_verified = (match.z_scores > CRITICAL_Z_SCORE) | match.is_coherent
    # A missing pattern is evidence only if the sample and the training data are both absolute, or both centred.
    is_testable = ~match.is_floored & (match.is_centered == is_centered_model)
    for row in np.flatnonzero((scored.routes != "direct") & ~is_verified).tolist():
        if is_testable[row] and match.gene_counts[row] >= _MIN_GENES_TO_REJECT:
            yield row, QualityFlag("shuffled_genes", Severity.FAILURE)
        elif not report.matches_reference[row]:
            gene_count = int(match.gene_counts[row])
            yield row, QualityFlag("tissue_not_verified", Severity.UNCERTAIN, gene_count=gene_count)


def check_centering(scored: ScoredSamples) -> Flags:
    """Flag gene-centred values, which show neither their sign nor their reference, and levels under a centred model."""
    samples, match = scored.samples, scored.scores.similarity.profile_match
    for row in np.flatnonzero(match.is_uninformative & (scored.routes == "portable")).tolist():
        yield (
            row,
            QualityFlag("model_of_ratios", Severity.UNCERTAIN, advice=Message("advice.model_of_ratios")),
        )
    rows = np.flatnonzero(match.is_centered & ~scored.scores.similarity.matches_reference)
    if samples.declared_scale is None:
        for row in rows[scored.routes[rows] != "direct"].tolist():
            yield (
                row,
                QualityFlag("centered_values", Severity.UNCERTAIN, advice=Message("advice.centered_values")),
            )
    # If a file's own centre lay between the classes, most of its samples would be far from it.
    is_supported = scored.decision.is_decisive & scored.scores.similarity.supports_call
    if (
        len(rows) >= MIN_BATCH_SIZE
        and is_supported.mean() < 0.5
        and infer_scale(samples.matrix).centering == "cohort"
    ):
        for row in rows.tolist():
            yield (
                row,
                QualityFlag("centered_file", Severity.UNCERTAIN, advice=Message("advice.centered_file")),
            )
