"""The portable route: regression on the class means, for samples that were not measured like the training data."""

from dataclasses import replace
from typing import TYPE_CHECKING, override

import numpy as np

from tumortype.arrays import Floats, divide_or_zero
from tumortype.model.decision import CONFIDENT_PROBABILITY, DecisionRule, Thresholds
from tumortype.model.explain.effects import format_driving_genes
from tumortype.model.scorers.base import Scorer, Scores, concatenate_rows
from tumortype.model.scorers.similarity import ClassComparison, SimilarityReport, assign_rows
from tumortype.numerics.class_model.profile_match import ProfileMatch
from tumortype.numerics.class_model.scoring import ClassScores, score_samples
from tumortype.scales.samples import LogSamples, to_log_scale

if TYPE_CHECKING:
    from tumortype.model.samples import AlignedSamples
    from tumortype.model.state import ModelState

# Tumours contain normal tissue, but normal tissue contains no tumour. So normal classes lose this multiple of the first
# tumour class's lead over the second, and a sample with a quarter of tumour is called that tumour.
_TUMOR_LEAD_WEIGHT = 2.0
# This much of a biopsy site's normal tissue is subtracted. The rest keeps a tumour-free biopsy ambiguous.
_BIOPSY_DISCOUNT = 0.5


class PortableScorer(Scorer, frozen=True, tag="portable"):
    """Scores each sample with the model's `class_model`, on the genes that the sample has."""

    @override
    def score_samples(self, samples: AlignedSamples, rule: DecisionRule) -> Scores:
        return concatenate_rows(
            [_score_chunk(chunk, rule) for chunk in samples.split_chunks(len(samples.columns))]
        )


def build_portable_thresholds(direct: Thresholds, coverage: float) -> Thresholds:
    """Return the thresholds for another platform, where no held-out sample can set a floor."""
    # The probabilities allow for the worst platforms, so floors above 1 - coverage still give that coverage.
    floors = np.full(len(direct.floors), min(1.5 * (1 - coverage), 0.5))
    confident_probability = direct.confident_probability and CONFIDENT_PROBABILITY
    return Thresholds(floors, np.zeros(len(floors), dtype=bool), direct.cutoff, confident_probability)


def compute_log_samples(samples: AlignedSamples) -> LogSamples:
    """Return the log values of the class model's genes, inferring each sample's scale unless it was declared."""
    state = samples.state
    values = samples.get_values(state.class_model.gene_indices)
    return to_log_scale(values, samples.declared_scale, state.fitted.transform.scale)


def weight_coefficients(scores: ClassScores, state: ModelState) -> Floats:
    """Return the (n, C) coefficients, in which those of normal tissue are discounted.

    The second tumour class shows how large the coefficient of an absent class can be, and is the lower limit. With one
    tumour class, a platform's offset would pass for tumour, so nothing is discounted.
    """
    coefficients = scores.coefficients
    if not state.is_normal.any() or np.count_nonzero(~state.is_normal) < 2:
        return coefficients
    second, first = np.hsplit(np.sort(coefficients[:, ~state.is_normal])[:, -2:], 2)
    return coefficients - state.is_normal * np.clip(
        coefficients - second, 0, _TUMOR_LEAD_WEIGHT * (first - second)
    )


def build_scores(scores: ClassScores, logits: Floats, match: ProfileMatch, rule: DecisionRule) -> Scores:
    """Complete `scores` of another platform, whose (n, C) `logits` assume equal priors."""
    state, regression = rule.state, scores.regression
    logits = logits + np.log(state.priors)
    ranks = rule.decide(logits).ranks
    contributions = (
        regression.weights[ranks[:, 0]] - regression.weights[ranks[:, 1]]
    ) * scores.winsorized_deviations
    gene_ids = state.gene_ids[regression.model.gene_indices]
    comparison = ClassComparison.from_other_platform(scores, match, ranks[:, 0], state.is_normal)
    return Scores(
        logits=logits,
        driving_genes=np.array(
            format_driving_genes(contributions, scores.deviations, gene_ids), dtype=object
        ),
        is_unvalidated=np.zeros(len(logits), dtype=bool),
        similarity=SimilarityReport.from_scores(state, scores, comparison, ranks, match),
    )


def _discount_biopsy_site(scores: ClassScores, code: int | None) -> ClassScores:
    """Subtract part of the normal class `code`, which also inflates the coefficients of its organ's tumours."""
    if code is None:
        return scores
    regression = scores.regression
    fractions = divide_or_zero(
        np.maximum(scores.coefficients[:, code], 0), regression.class_coefficients[code, code]
    )
    effects = regression.model.attenuation * regression.model.effects[code]
    return replace(scores, deviations=scores.deviations - _BIOPSY_DISCOUNT * np.outer(fractions, effects))


def _score_chunk(samples: AlignedSamples, rule: DecisionRule) -> Scores:
    state, count, log_samples = samples.state, len(samples), compute_log_samples(samples)
    result = Scores(
        logits=np.tile(np.log(state.priors), (count, 1)),
        driving_genes=np.full(count, "", dtype=object),
        is_unvalidated=np.zeros(count, dtype=bool),
        similarity=SimilarityReport.allocate(count, len(state.priors)),
    )
    for scores in score_samples(
        state.class_model, log_samples.values, has_both_signs=log_samples.is_centered
    ):
        discounted = _discount_biopsy_site(scores, rule.biopsy_class)
        logits = scores.regression.compute_logits(weight_coefficients(discounted, state), scores.noise_ratios)
        completed = build_scores(scores, logits, ProfileMatch.from_scores(scores), rule)
        completed = replace(
            completed, similarity=replace(completed.similarity, coefficients=discounted.coefficients)
        )
        assign_rows(result, scores.row_indices, completed)
    return result
