"""Check that a sample is of the tissue that the model was trained on."""

import numpy as np
import pandas as pd

from tumortype.arrays import take_submatrix
from tumortype.messages import Message
from tumortype.model.quality.flags import Flags, QualityFlag, ScoredSamples, Severity
from tumortype.model.ready import build_tissue_reference
from tumortype.scales.samples import to_log_scale

# Samples of the same tissue nearly all exceed this, and few of another (benchmarks/ready_models).
_MIN_SIMILARITY = 0.4
# As a fraction of a training sample's correlation with the profile. The same tissue on another platform keeps 0.7 or
# more, and another tissue about 0.5.
_MIN_SAME_TISSUE_CORRELATION = 0.6


def check_tissue(scored: ScoredSamples) -> Flags:
    """Flag samples of another tissue: by their signature or, if they have none, by the training profile."""
    report, training = scored.scores.similarity, scored.state.tissue_signatures
    match, signatures = report.profile_match, _compute_signatures(scored)
    # Gene-centred values show no tissue, and a labelled reference has already shown that it is the right one.
    is_testable, has_signature = (
        ~match.is_centered & ~report.matches_reference,
        signatures.any(axis=1).to_numpy(),
    )
    if training is not None and has_signature.any():
        is_dissimilar = training.compute_similarities(signatures) < _MIN_SIMILARITY
        for row in np.flatnonzero(is_testable & has_signature & is_dissimilar).tolist():
            tissues = {"tissue": signatures.iloc[row].idxmax(), "training_tissues": training.main_tissues}
            advice = Message("advice.wrong_tissue")
            yield row, QualityFlag("wrong_tissue", Severity.UNCERTAIN, **tissues, advice=advice)
    is_testable &= ~has_signature & ~match.is_floored & ~match.is_uninformative & (scored.routes != "direct")
    # One standard error is allowed for.
    upper_bounds = match.correlations + 1 / np.sqrt(np.maximum(match.gene_counts, 1))
    is_uncorrelated = upper_bounds < _MIN_SAME_TISSUE_CORRELATION * match.expected_correlations
    for row in np.flatnonzero(is_testable & is_uncorrelated).tolist():
        values = {"correlation": match.correlations[row], "expected": match.expected_correlations[row]}
        yield row, QualityFlag("low_profile_correlation", Severity.UNCERTAIN, **values)


def _compute_signatures(scored: ScoredSamples) -> pd.DataFrame:
    """Return samples x tissues. There are no tissues unless the model and the input are of human gene expression."""
    samples, scale = scored.samples, scored.state.fitted.transform.scale
    if scored.state.tissue_signatures is None or not (
        reference := build_tissue_reference(samples.input_gene_ids)
    ):
        return pd.DataFrame(index=samples.sample_ids)
    chunks = samples.split_chunks(len(reference.columns))
    values = (take_submatrix(chunk.matrix, chunk.rows, reference.columns) for chunk in chunks)
    return pd.concat(
        reference.compute_signatures(to_log_scale(chunk, samples.declared_scale, scale).values)
        for chunk in values
    )
