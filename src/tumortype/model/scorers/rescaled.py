"""The rescaled route: the portable one, minus the offsets that a batch or a reference shows for its platform."""

from copy import replace
from typing import TYPE_CHECKING, Annotated, override

import numpy as np
from msgspec import Meta

from tumortype.arrays import Floats, Ints, Mask
from tumortype.errors import InputError
from tumortype.findings import Finding
from tumortype.messages import Message
from tumortype.model.decision import MAX_CONFIDENT_ERROR, DecisionRule, Thresholds
from tumortype.model.predict.routing import route_samples
from tumortype.model.quality.flags import ScoredSamples, Severity
from tumortype.model.quality.registry import run_quality_checks
from tumortype.model.scorers.base import Scorer, Scores, concatenate_rows
from tumortype.model.scorers.portable import (
    PortableScorer,
    build_portable_thresholds,
    build_scores,
    compute_log_samples,
    weight_coefficients,
)
from tumortype.numerics.class_model.adaptation import PlatformOffset, score_with_missing_values
from tumortype.numerics.class_model.scoring import ClassScores

if TYPE_CHECKING:
    from tumortype.model.samples import AlignedSamples
    from tumortype.model.state import ModelState

# Labels validate a reference that has this many new samples of each class, and this many confident calls.
_MIN_CLASS_SIZE, _MIN_CONFIDENT_COUNT = 3, 10
# Missing values say nothing of the class. They may have this fraction of the weight.
_MAX_MISSING_WEIGHT = 0.4
# More samples do not improve the offsets.
_MAX_BATCH_SIZE = 1_000


class RescaledScorer(Scorer, frozen=True, tag="rescaled"):
    """Scores the samples of one other platform.

    Attributes
    ----------
    sample_count, is_labelled
        The samples from which `offset` was estimated, and whether their classes were known.
    is_validated
        Whether their labels show that confident calls are correct.
    """

    offset: PlatformOffset
    sample_count: Annotated[int, Meta(ge=1)]
    is_labelled: bool
    is_validated: bool

    @override
    def select_samples(self, samples: AlignedSamples, rule: DecisionRule) -> list[Message | None]:
        chunks = samples.split_chunks(len(samples.columns))
        is_accepted = np.concatenate(
            [self._is_same_platform(self._normalize_samples(chunk)) for chunk in chunks]
        )
        return [None if accepted else Message("not_rescaled.sample") for accepted in is_accepted]

    @override
    def score_samples(self, samples: AlignedSamples, rule: DecisionRule) -> Scores:
        chunks = samples.split_chunks(len(samples.columns))
        return concatenate_rows([self._score_chunk(chunk, rule) for chunk in chunks])

    def _normalize_samples(self, samples: AlignedSamples) -> ClassScores:
        log_samples, model = compute_log_samples(samples), samples.state.class_model
        return score_with_missing_values(
            model, self.offset.positions, log_samples.values, log_samples.is_centered
        )

    def _is_same_platform(self, scores: ClassScores) -> Mask:
        weights = np.abs(scores.regression.weights).sum(axis=0)
        is_complete = np.isnan(scores.deviations) @ weights <= _MAX_MISSING_WEIGHT * weights.sum()
        return is_complete & (self.offset.compute_distances(scores) <= self.offset.max_distance)

    def _score_chunk(self, samples: AlignedSamples, rule: DecisionRule) -> Scores:
        state, scores = samples.state, self.offset.correct_scores(self._normalize_samples(samples))
        unadapted, severities = _score_without_reference(samples, rule.priors)
        # A sample that also matches the training platform keeps the result of the direct classifier.
        logits, is_direct = (
            self.offset.logit_slope * weight_coefficients(scores, state),
            unadapted.routes == "direct",
        )
        logits[is_direct] = (logits + unadapted.scores.logits - np.log(state.priors))[is_direct] / 2
        result = build_scores(scores, logits, unadapted.scores.similarity.profile_match, rule)
        decision = rule.decide(result.logits)
        is_confirmed = (severities <= Severity.WARNING) & (unadapted.decision.called == decision.called)
        is_confirmed &= decision.is_decisive & result.similarity.supports_call & ("portable" in state.routes)
        is_typical = self.is_validated & (scores.residuals <= self.offset.max_residual)
        similarity = replace(result.similarity, matches_reference=is_typical)
        return replace(result, is_unvalidated=~(is_typical | is_confirmed), similarity=similarity)


def fit_rescaled_scorer(
    samples: AlignedSamples, labels: Ints | None, *, is_reference: bool
) -> tuple[RescaledScorer | None, list[Finding]]:
    """Fit to a batch, or to a reference. With (n,) `labels`, samples whose label is -1 are ignored.

    The scorer is None if most samples of a batch fail the quality checks. For a reference, that raises `InputError`.
    """
    state, is_used = samples.state, np.ones(len(samples), dtype=bool) if labels is None else labels >= 0
    has_failed = is_used & (_score_without_reference(samples, None)[1] == Severity.FAILURE)
    rows, offset = np.flatnonzero(is_used & ~has_failed), None
    # If most samples fail, the others passed by chance.
    if len(rows) and len(rows) >= has_failed.sum():
        subsample = rows[:: -(-len(rows) // _MAX_BATCH_SIZE)]
        batch, batch_labels = (
            compute_log_samples(samples.take(subsample)),
            None if labels is None else labels[subsample],
        )
        offset = PlatformOffset.fit(state.class_model, batch.values, batch.is_centered, batch_labels)
    if offset is None:
        if is_reference:
            raise InputError("reference_failed")
        return None, []
    findings = [Finding("left_out_of_scaling", sample_ids=list(samples.sample_ids[has_failed]))] * bool(
        has_failed.any()
    )
    scorer = RescaledScorer(
        thresholds=build_rescaled_thresholds(state),
        offset=offset,
        sample_count=len(rows),
        is_labelled=labels is not None,
        is_validated=False,
    )
    if labels is None:
        return scorer, findings
    is_validated, finding = _validate_reference(scorer, samples.take(rows), labels[rows])
    return replace(scorer, is_validated=is_validated), [finding, *findings]


def build_rescaled_thresholds(state: ModelState) -> Thresholds:
    """Return the portable thresholds, with the cutoff of whichever route keeps its target in both cases.

    Rescaled probabilities range from as cautious as the portable ones to as sharp as the direct ones.
    """
    scorers = state.base_scorers
    thresholds = build_portable_thresholds(scorers[-1].thresholds, state.coverage)
    if not (
        cutoffs := [scorer.thresholds.cutoff for scorer in scorers if scorer.thresholds.cutoff is not None]
    ):
        return thresholds
    select = max if cutoffs[0].target.fixed == "specificity" else min
    return replace(thresholds, cutoff=select(cutoffs, key=lambda cutoff: cutoff.probability))


def report_rescaling(scorer: RescaledScorer, scored: ScoredSamples) -> list[Finding]:
    """Describe the basis of the rescaling, and count the samples that it did not apply to."""
    findings = [] if scorer.is_validated else [Finding("adapted", sample_count=scorer.sample_count)]
    if other_count := int(np.count_nonzero(scored.routes != "rescaled")):
        findings.append(
            Finding("not_rescaled", level="warning", count=other_count, sample_count=scorer.sample_count)
        )
    return findings


def _score_without_reference(samples: AlignedSamples, priors: Floats | None) -> tuple[ScoredSamples, Ints]:
    """Score `samples` without a reference. Also return the (n,) highest severity of each one's flags."""
    scorers = samples.state.base_scorers
    if "portable" not in samples.state.routes:
        scorers = (*scorers, PortableScorer(thresholds=build_rescaled_thresholds(samples.state)))
    scored = route_samples(samples, scorers, priors)
    return scored, np.array(
        [flags[0].severity if flags else Severity.NOTE for flags in run_quality_checks(scored)]
    )


def _validate_reference(
    scorer: RescaledScorer, samples: AlignedSamples, labels: Ints
) -> tuple[bool, Finding]:
    """Test whether the reference's own confident calls are correct. Training samples do not count."""
    rule = DecisionRule(samples.state, scorer.thresholds)
    scores = scorer.score_samples(samples, rule)
    decision, is_new = rule.decide(scores.logits), ~samples.measures["in_training"].to_numpy(dtype=bool)
    is_confident = is_new & decision.is_decisive & scores.similarity.supports_call
    count, wrong_count = int(is_confident.sum()), int((is_confident & (decision.called != labels)).sum())
    has_all_classes = (
        np.bincount(labels[is_new], minlength=len(samples.state.classes)).min() >= _MIN_CLASS_SIZE
    )
    if has_all_classes and count >= _MIN_CONFIDENT_COUNT and wrong_count <= MAX_CONFIDENT_ERROR * count:
        return True, Finding("reference_supports", confident_count=count, wrong_count=wrong_count)
    return False, Finding(
        "reference_lacks",
        level="warning",
        confident_count=count,
        wrong_count=wrong_count,
        min_class_size=_MIN_CLASS_SIZE,
        min_confident_count=_MIN_CONFIDENT_COUNT,
        max_error=MAX_CONFIDENT_ERROR,
    )
