"""Fit a model's `ClassModel` and its similarity limits, and estimate its performance on other platforms."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import softmax

from tumortype.arrays import Floats, Ints, Mask, split_range
from tumortype.metrics.threshold import Cutoff
from tumortype.model.decision import DecisionRule, Thresholds
from tumortype.model.scorers.portable import PortableScorer, build_portable_thresholds
from tumortype.model.scorers.similarity import SimilarityLimits
from tumortype.numerics.batch.folds import Folds
from tumortype.numerics.batch.matrix import Matrix
from tumortype.numerics.batch.threads import limit_blas_threads
from tumortype.numerics.class_model.calibration import InnerFit, fit_calibrated_model, simulate_platform_shift
from tumortype.numerics.class_model.fitting import subsample_classes
from tumortype.numerics.class_model.model import ClassModel
from tumortype.numerics.class_model.scoring import ClassScores
from tumortype.numerics.classifiers.calibration import compute_balanced_weights, fit_temperature
from tumortype.scales.definitions import Transform
from tumortype.scales.samples import lower_intensity_floor

if TYPE_CHECKING:
    from tumortype.model.state import ModelState
    from tumortype.validation import Evaluation

# The simulated platforms have all of the genes, half, and a tenth, but at least `_MIN_GENE_COUNT`.
_GENE_STEPS, _MIN_GENE_COUNT = (1, 2, 10), 10
# The simulation uses unadjusted folds. It is omitted where a batch lowers their error by more than this.
_MAX_OPTIMISM = 0.05
_UNSEEN_CLASS_SIZE, _CHUNK_ROW_COUNT = 40, 256


@dataclass(frozen=True, eq=False)
class CrossPlatformFit:
    """The class model of an evaluation's N samples, with the inner fits that calibrated it.

    `called` (N,) is each sample's held-out class under the evaluated classifier.
    """

    evaluation: Evaluation
    matrix: Matrix
    called: Ints
    class_model: ClassModel
    inner_fits: list[InnerFit]
    similarity_limits: SimilarityLimits

    def compute_support(self, is_normal: Mask) -> Mask:
        """Return the (N,) mask of the samples that are similar to their `called` class and no mixture."""
        matrix, labels, is_supported = (
            self.matrix,
            self.evaluation.study.labels,
            np.ones_like(self.called, bool),
        )
        if matrix.cohorts is not None:
            return is_supported
        # The inner folds stop early only in a large cohort, where the final model is hardly optimistic.
        other_rows = np.delete(np.arange(len(labels)), [row for fit in self.inner_fits for row in fit.rows])
        chunks = (other_rows[chunk] for chunk in split_range(len(other_rows), _CHUNK_ROW_COUNT))
        final_fits = [InnerFit(self.class_model, rows, labels[rows]) for rows in chunks if len(rows)]
        for rows, scores in _score_directly(self.matrix, self.inner_fits + final_fits):
            called = self.called[rows]
            comparison = self.similarity_limits.compare_scores(scores, called, is_normal)
            is_supported[rows] = comparison.supports_calls(called)
        return is_supported

    def build_portable_scorer(
        self, state: ModelState, direct: Thresholds
    ) -> tuple[PortableScorer, dict[str, Any]]:
        """Return the scorer, and the record of its expected performance and of that on unseen classes."""
        evaluation, thresholds = self.evaluation, build_portable_thresholds(direct, state.coverage)
        trials = dict(self._run_trials(state))
        if direct.cutoff is not None and trials:
            logits, labels = trials[max(trials)]
            thresholds = replace(
                thresholds, cutoff=Cutoff.fit(direct.cutoff.target, softmax(logits, axis=1), labels)
            )
        rule, is_simulated = DecisionRule(state, thresholds), self.matrix.cohorts is None
        rows = [
            {"genes": gene_count, **_summarize_trial(rule, *trial)} for gene_count, trial in trials.items()
        ]
        # A NaN error, which is not estimable, fails this comparison too.
        if (
            is_simulated
            and not evaluation.balanced_error - evaluation.ordinary_balanced_error <= _MAX_OPTIMISM
        ):
            rows = []
        record = {
            "travel": {"simulated": is_simulated, "rows": rows},
            "left_out": self._omit_classes(state, direct if is_simulated else thresholds),
        }
        return PortableScorer(thresholds=thresholds), record

    def _run_trials(self, state: ModelState) -> Iterator[tuple[int, tuple[Floats, Ints]]]:
        """Yield gene counts with held-out (M, C) logits and (M,) labels: of real cohorts, or else simulated."""
        evaluation, gene_count = self.evaluation, len(self.class_model.gene_indices)
        if self.matrix.cohorts is not None:
            logits, labels = evaluation.primary_result.logits, evaluation.primary_result.held_out.labels
            if (is_validated := ~state.is_confounded[labels]).any():
                yield gene_count, (logits[is_validated], labels[is_validated])
            return
        for step in _GENE_STEPS:
            if self.inner_fits and gene_count >= (1 if step == 1 else _MIN_GENE_COUNT * step):
                rng = np.random.default_rng(evaluation.settings["seed"])
                logits, labels = simulate_platform_shift(
                    self.matrix, self.inner_fits, gene_step=step, rng=rng
                )
                yield -(-gene_count // step), (logits + np.log(state.priors), labels)

    def _omit_classes(self, state: ModelState, thresholds: Thresholds) -> dict[str, Any]:
        """Estimate how each class would be called by a model that lacked it.

        The class is removed from the class means and from the held-out logits. The classifier is not fitted again.
        """
        evaluation, model, limits, table = (
            self.evaluation,
            self.class_model,
            self.similarity_limits,
            dict[str, Any](),
        )
        run, labels = evaluation.primary_result, evaluation.study.labels
        held_out_logits = np.zeros((len(labels), len(state.classes)))
        held_out_logits[run.rows] = np.maximum(run.logits, -1e9) / state.temperature
        order = self.matrix.order
        subsample = subsample_classes(order[np.isin(order, run.rows)], labels, _UNSEEN_CLASS_SIZE)
        for code in state.display_order if len(state.classes) > 2 else []:
            if not len(rows := subsample[labels[subsample] == code]):
                continue
            is_kept = np.arange(len(state.classes)) != code
            rule = DecisionRule(state, replace(thresholds, floors=np.where(is_kept, thresholds.floors, 1)))
            decision = rule.decide(np.where(is_kept, held_out_logits[rows], -np.inf))
            reduced_fit = InnerFit(
                replace(model, means=model.means[is_kept], class_sizes=model.class_sizes[is_kept]),
                rows,
                labels[rows],
            )
            is_similar = np.zeros(decision.candidates.shape, dtype=bool)
            for scores in reduced_fit.score_held_out(self.matrix, normalize=self.matrix.cohorts is not None):
                similarities = scores.similarities / limits.typical_similarities[is_kept]
                is_similar[np.ix_(scores.row_indices, is_kept)] = similarities >= limits.min_similarity
            nearest_code = np.bincount(decision.called).argmax()
            table[str(state.classes[code])] = {
                "confident": float(
                    (decision.is_decisive & is_similar[np.arange(len(rows)), decision.called]).mean()
                ),
                "nearest": str(state.classes[nearest_code]),
                "nearest_share": float((decision.called == nearest_code).mean()),
            }
        return table


def fit_cross_platform(evaluation: Evaluation, called: Ints) -> CrossPlatformFit:
    """Fit the class model of `evaluation`. That of a panel has only the panel's genes."""
    study, matrix, method, fitted = evaluation.study, evaluation.matrix, evaluation.method, evaluation.fitted
    assert method is not None
    assert fitted is not None
    transform = lower_intensity_floor(matrix.preprocessing.transform, study.values)
    if transform != matrix.preprocessing.transform or fitted.absence_markers is not None:
        values = transform.apply(study.values.astype(float))
        values[:, fitted.genes] = fitted.impute_absence_markers(values[:, fitted.genes], fitted.genes)
        preprocessing, order = replace(matrix.preprocessing, transform=Transform("log")), matrix.order
        matrix = Matrix.prepare(
            values, preprocessing, order=order, groups=matrix.groups, gene_ids=matrix.gene_ids
        )
    limits = SimilarityLimits.accept_all(len(study.classes))
    with limit_blas_threads(matrix.values.size):
        fold, panel = (
            Folds.from_labels(study.labels, len(study.classes)),
            fitted.genes if method.panel_limit else None,
        )
        model, inner_fits = fit_calibrated_model(
            matrix, fold, seed=evaluation.settings["seed"], gene_indices=panel
        )
        batches = []
        for rows, scores in _score_directly(matrix, inner_fits):
            gains = scores.fit_mixtures(called[rows], scores.find_runners_up(called[rows]))[1]
            batches.append((scores.similarities, gains, scores.residuals, rows))
    if batches:
        similarities, gains, residuals, rows = map(np.concatenate, zip(*batches, strict=True))
        if matrix.missing_values is not None:
            # Imputed values have no residual.
            residuals = residuals / (1 - matrix.missing_values.mask.sum() / matrix.values.size)
        if (is_correct := called[rows] == study.labels[rows]).any():
            limits = SimilarityLimits.fit(
                similarities[is_correct], gains[is_correct], residuals, called[rows[is_correct]]
            )
    model = replace(model, dispersion=model.dispersion * _compute_batch_optimism(evaluation))
    return CrossPlatformFit(evaluation, matrix, called, model, inner_fits, limits)


def _score_directly(matrix: Matrix, fits: list[InnerFit]) -> Iterator[tuple[Ints, ClassScores]]:
    """Yield the matrix rows and the scores of the held-out samples. Several cohorts share no scale."""
    for fit in fits:
        for scores in fit.score_held_out(matrix, normalize=matrix.cohorts is not None):
            yield fit.rows[scores.row_indices], scores


def _compute_batch_optimism(evaluation: Evaluation) -> float:
    """Return the factor by which adjusting for a batch, which the inner folds ignore, raised the temperature."""
    if evaluation.matrix.cohorts is not None or not evaluation.design.is_adjusted:
        return 1.0
    assert evaluation.fitted is not None
    head, priors = evaluation.fitted.head, evaluation.assumed_priors
    adjusted, unadjusted = (
        fit_temperature(head, logits, predictions.labels, priors, predictions.weights_in_class)
        for logits, predictions in (
            (evaluation.primary_result.logits, evaluation.adjusted_predictions),
            (evaluation.logits, evaluation.held_out),
        )
    )
    return max(1.0, adjusted / unadjusted)


def _summarize_trial(rule: DecisionRule, logits: Floats, labels: Ints) -> dict[str, float]:
    """Return the error and the confident fractions, as means over the classes."""
    decision, weights = rule.decide(logits), compute_balanced_weights(labels, logits.shape[1])
    is_wrong, is_confident = (
        decision.called != labels,
        decision.is_decisive & rule.state.is_validated[decision.called],
    )
    masks = {
        "balanced_error": is_wrong,
        "confident": is_confident,
        "confident_and_wrong": is_confident & is_wrong,
    }
    return {name: float(weights @ mask) for name, mask in masks.items()}
