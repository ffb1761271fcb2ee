"""Calibrate a model's probabilities and its confidence on the held-out predictions.

Confidence rests on the adjusted predictions, so a technical factor that reveals the class earns none.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

from tumortype.arrays import Floats, Ints, Mask, divide_or_zero
from tumortype.metrics.threshold import Cutoff
from tumortype.model.decision import CONFIDENT_PROBABILITY, MAX_CONFIDENT_ERROR, DecisionRule, Thresholds
from tumortype.model.state import ModelState
from tumortype.model.training.label_noise import estimate_label_reliability
from tumortype.numerics.classifiers.calibration import apply_temperature, fit_temperature
from tumortype.numerics.classifiers.heads import Head

if TYPE_CHECKING:
    from tumortype.validation import Evaluation

# If held-out confident calls err too often, confidence requires the next higher probability.
_CANDIDATE_PROBABILITIES = (CONFIDENT_PROBABILITY, 0.9, 0.95, 0.99)


@dataclass(frozen=True, eq=False)
class ConfidenceCalibration:
    """The M adjusted held-out predictions of an evaluation of N samples.

    Attributes
    ----------
    logits
        (M, C) after `temperature`.
    label_weights
        (N,) the probability that each sample's label is correct.
    """

    evaluation: Evaluation
    head: Head
    temperature: float
    logits: Floats
    label_weights: Floats

    @classmethod
    def fit(cls, evaluation: Evaluation, head: Head, priors: Floats) -> ConfidenceCalibration:
        """Fit the temperature of the classifier `head`, allowing for wrong labels."""
        run, predictions, labels = (
            evaluation.primary_result,
            evaluation.adjusted_predictions,
            evaluation.study.labels,
        )

        def calibrate(label_weights: Floats) -> ConfidenceCalibration:
            weights = predictions.weights_in_class * label_weights[run.rows]
            temperature = fit_temperature(head, run.logits, predictions.labels, priors, weights)
            return cls(
                evaluation, head, temperature, apply_temperature(head, run.logits, temperature), label_weights
            )

        calibration = calibrate(np.ones(len(labels)))
        # The errors in a held-out cohort come from its platform, and are no evidence of wrong labels.
        if evaluation.design.is_multi_cohort or not evaluation.beats_chance:
            return calibration
        repeat_counts = np.bincount(run.rows, minlength=len(labels))
        reliabilities = estimate_label_reliability(
            calibration.logits,
            predictions.labels,
            predictions.weights_in_class / repeat_counts[run.rows],
            np.log(np.bincount(labels) / priors),
        )
        return calibrate(
            1 - divide_or_zero(np.bincount(run.rows, 1 - reliabilities, len(labels)), repeat_counts)
        )

    @property
    def label_noise(self) -> float:
        """The estimated fraction of wrong labels."""
        return float(1 - self.label_weights.mean())

    @property
    def consensus_calls(self) -> Ints:
        """(N,) each sample's most probable class over the repeats; its label if it was never held out."""
        votes = 1e-9 * np.eye(self.logits.shape[1])[self.evaluation.study.labels]
        np.add.at(votes, self._rows, scipy.special.softmax(self.logits, axis=1))
        return votes.argmax(axis=1)

    def fit_thresholds(self, coverage: float) -> Thresholds:
        """Fit the candidate floors, and the cutoff if the evaluation has a target."""
        evaluation, run = self.evaluation, self.evaluation.result.model_run
        probabilities = scipy.special.softmax(
            apply_temperature(self.head, run.logits, self.temperature), axis=1
        )
        weights = evaluation.design.compute_weights(run.rows) * self.label_weights[run.rows]
        thresholds = Thresholds.fit(
            probabilities, run.held_out.labels, run.held_out.subjects, weights, coverage
        )
        # One outlier sets the floor of a small class, which is then a candidate for every sample. Calibrated
        # probabilities fall below this bound in at most 1 - coverage of a class, if their density there decreases.
        min_floor = 2 * (1 - coverage) / len(thresholds.floors)
        thresholds = replace(thresholds, floors=np.maximum(thresholds.floors, min_floor))
        if not evaluation.targets:
            return thresholds
        # A requested specificity or sensitivity refers to the labels as given.
        predictions, probabilities = (
            evaluation.adjusted_predictions,
            scipy.special.softmax(self.logits, axis=1),
        )
        cutoff = Cutoff.fit(
            evaluation.targets[0], probabilities, predictions.labels, predictions.weights_in_class
        )
        return replace(thresholds, cutoff=cutoff)

    def choose_confident_probability(
        self, state: ModelState, thresholds: Thresholds, supports_call: Mask
    ) -> tuple[Thresholds, dict[str, Any]]:
        """Return `thresholds` with the lowest probability that is safe, and the record of the held-out calls.

        `supports_call` (N,) marks the samples that pass the check of class similarity when they are held out.
        """
        predictions, rows = self.evaluation.adjusted_predictions, self._rows
        # A sample that was held out several times counts once.
        weights = predictions.weights_in_class / np.bincount(rows)[rows]
        if self.evaluation.design.is_multi_cohort:
            # The folds that held out such a class lacked it, but the model does not.
            weights = weights * ~state.is_confounded[predictions.labels]
        for probability in (*_CANDIDATE_PROBABILITIES, None):
            thresholds = replace(thresholds, confident_probability=probability)
            decision = DecisionRule(state, thresholds).decide(self.logits)
            is_confident = decision.is_decisive & state.is_validated[decision.called] & supports_call[rows]
            is_wrong, confident_weights = (
                decision.called != predictions.labels,
                weights * self.label_weights[rows] * is_confident,
            )
            # Half an error is added, as in Jeffreys' estimate, so that a few correct calls prove nothing.
            if confident_weights @ is_wrong + 0.5 <= MAX_CONFIDENT_ERROR * (confident_weights.sum() + 1):
                break

        def count_calls(is_counted: Mask) -> dict[str, float]:
            total = float(weights @ is_counted)
            return {
                "samples": total,
                "right": min(float(divide_or_zero(weights @ (is_counted & ~is_wrong), total)), 1.0),
            }

        return thresholds, {
            str(state.classes[code]): {
                "confident": count_calls((decision.called == code) & is_confident),
                "other": count_calls((decision.called == code) & ~is_confident),
            }
            for code in state.display_order
        }

    @property
    def _rows(self) -> Ints:
        return self.evaluation.primary_result.rows
