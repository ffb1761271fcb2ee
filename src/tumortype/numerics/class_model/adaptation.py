"""Estimate a platform's gene offsets from a batch of its samples, whatever their mix of classes.

The batch's mean deviation from the training profile is the offset plus the mean of its class effects. Only the part
along the class effects is ambiguous, so EM estimates the class mix there, starting from the single-sample calls.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tumortype.arrays import Floats, Ints, Mask, compute_whitening_axes, divide_or_zero
from tumortype.numerics.class_model.model import ClassModel
from tumortype.numerics.class_model.normalization import normalize_samples
from tumortype.numerics.class_model.profile_match import select_background_genes
from tumortype.numerics.class_model.regression import get_regression
from tumortype.numerics.class_model.scoring import ClassScores
from tumortype.numerics.softmax import compute_softmax

# Classes are not exactly normal, and a large batch of one class would be split to fit that. So an unlabelled batch
# counts as at most this many samples.
_MAX_EFFECTIVE_SIZE = 10
# The prior variance of an offset along the class effects, relative to that between the classes: under a model of
# absolute values, and under a centred one, for which each gene's offset is its whole level.
_SHIFT_VARIANCE, _CENTERED_SHIFT_VARIANCE = 0.1, 3.0
# The relative prior SD of the gain, which ranges from 0.3 to 1.1 between platforms.
_GAIN_STD = 0.3

_EM_STEP_COUNT = 8
# A sample is of the batch's platform up to this multiple of the batch's median squared distance from its mean.
_MAX_DISTANCE_RATIO = 3.0
# Another tissue on the same platform passes that test, so labels only validate residuals up to this quantile.
_TYPICAL_QUANTILE = 0.95
MIN_BATCH_SIZE = 5


@dataclass(frozen=True, eq=False)
class PlatformOffset:
    """What a batch shows of its platform. It holds none of the batch's samples.

    Attributes
    ----------
    positions, offsets
        (f,) the positions in the class model of the genes that the batch has, and their offsets.
    gain, logit_slope
        The factor by which the platform scales class effects, and the factor from corrected coefficients to logits.
    mean_deviations, max_distance
        (b,) the batch's mean deviation in the background genes. A sample is of this platform if its mean squared
        distance from that is at most `max_distance`.
    max_residual
        Up to this residual, a corrected sample is also of the batch's tissue.
    """

    positions: Ints
    offsets: Floats
    gain: float
    logit_slope: float
    mean_deviations: Floats
    max_distance: float
    max_residual: float

    @classmethod
    def fit(
        cls, model: ClassModel, log_values: Floats, has_both_signs: Mask, labels: Ints | None
    ) -> Self | None:
        """Fit to a batch's (n, g) `log_values`. Return None if no gene is measured in half of them."""
        if not len(positions := np.flatnonzero(np.isnan(log_values).mean(axis=0) <= 0.5)):
            return None
        batch = score_with_missing_values(model, positions, log_values, has_both_signs)
        mean_deviations = divide_or_zero(
            np.nansum(batch.deviations, axis=0), (~np.isnan(batch.deviations)).sum(axis=0)
        )
        count, regression = len(log_values), batch.regression
        deviations = np.where(np.isnan(batch.deviations), mean_deviations, batch.deviations)
        imputed_scores = ClassScores(regression, batch.row_indices, deviations, batch.is_centered)
        # An offset can exceed the bounds of winsorisation, and is additive only without them.
        coefficients = deviations @ regression.weights.T
        coefficient_offset, gain, logit_slope = _fit_coefficient_offset(imputed_scores, coefficients, labels)
        # Move the mean along the class effects until its coefficients are the estimated offset.
        excess = coefficients.mean(axis=0) - coefficient_offset
        mixture = np.linalg.lstsq(regression.weights @ regression.model.effects.T, excess, rcond=1e-9)[0]
        offsets = mean_deviations - mixture @ regression.model.effects
        corrected = ClassScores(
            regression, batch.row_indices, (deviations - offsets) / gain, batch.is_centered
        )

        background = select_background_genes(len(positions))
        distances = np.square(deviations[:, background] - mean_deviations[background]).mean(axis=1)
        # A sample is nearer to a mean that it is part of than a new sample is.
        inflation = (count + 1) / max(count - 1, 1)
        max_distance = _MAX_DISTANCE_RATIO * inflation * np.median(distances)
        if count < MIN_BATCH_SIZE:
            max_distance = 4 * regression.model.quantiles.var()
        max_residual = inflation * np.quantile(corrected.residuals, _TYPICAL_QUANTILE)
        limits = float(max_distance), float(max_residual)
        return cls(positions, offsets, gain, logit_slope, mean_deviations[background], *limits)

    def compute_distances(self, scores: ClassScores) -> Floats:
        """Return the (n,) mean squared distances of uncorrected `scores` from the batch's mean."""
        differences = (
            scores.deviations[:, select_background_genes(len(self.positions))] - self.mean_deviations
        )
        return divide_or_zero(np.nansum(np.square(differences), axis=1), (~np.isnan(differences)).sum(axis=1))

    def correct_scores(self, scores: ClassScores) -> ClassScores:
        """Remove the offsets and the gain from `scores`. Missing values become the training profile."""
        deviations = np.nan_to_num(scores.deviations - self.offsets) / self.gain
        return ClassScores(scores.regression, scores.row_indices, deviations, scores.is_centered)


def score_with_missing_values(
    model: ClassModel, positions: Ints, log_values: Floats, has_both_signs: Mask
) -> ClassScores:
    """Normalise (n, g) `log_values` on the genes at `positions`. Missing values stay NaN in the deviations."""
    regression = get_regression(model, positions)
    values, is_centered = normalize_samples(
        regression.model, log_values.take(positions, axis=1), has_both_signs
    )
    return ClassScores(regression, np.arange(len(values)), values - regression.model.profile, is_centered)


def _fit_coefficient_offset(
    scores: ClassScores, coefficients: Floats, labels: Ints | None
) -> tuple[Floats, float, float]:
    """Fit coefficients = offset + gain * class coefficients + noise. Return the offset, the gain and a logit slope."""
    regression, count = scores.regression, len(scores.row_indices)
    centers, axes = regression.class_coefficients, compute_whitening_axes(regression.within_covariance)
    if not axes.size:
        return np.zeros(len(centers)), 1.0, 0.0
    variance_ratio = divide_or_zero(
        scores.deviations.var(axis=0).sum(), regression.model.total_variances.sum()
    )
    relative_std = float(np.sqrt((count * variance_ratio + 0.5) / (count + 1)))
    # Under a centred model, the single-sample calls of absolute values are uninformative.
    is_uninformative = regression.model.is_centered and scores.is_centered.mean() < 0.5
    shift_variance = _CENTERED_SHIFT_VARIANCE if is_uninformative else _SHIFT_VARIANCE
    prior = regression.compute_platform_covariance(float(scores.noise_ratios.mean()), shift_variance)
    prior_variances, rotation = np.linalg.eigh(axes.T @ prior @ axes)
    axes = axes @ rotation
    points = coefficients @ axes
    mixture = _Mixture(
        points=points,
        centers=centers @ axes,
        prior_variances=np.maximum(prior_variances, 1e-9),
        # Without labels, a low prior gain would read one class as several.
        prior_gain=relative_std if is_uninformative or labels is not None else 1.0,
        weight=min(_MAX_EFFECTIVE_SIZE / count, 1) if labels is None else 1,
    )
    starts = [compute_softmax(scores.logits) if labels is None else np.eye(len(centers))[labels]]
    if is_uninformative and labels is None:
        starts.append(mixture.compute_memberships(points.mean(axis=0), relative_std, relative_std**2))
    fits = (mixture.fit(memberships, is_labelled=labels is not None) for memberships in starts)
    _, offset, gain, variances = max(fits, key=lambda fit: fit[0])
    loadings = np.linalg.pinv(axes)
    slope = gain**2 * centers.trace() / (variances @ np.vecdot(loadings, loadings))
    return offset @ loadings, gain, float(slope)


@dataclass(frozen=True, eq=False)
class _Mixture:
    """A normal mixture of (n, r) `points` around gain * (C, r) `centers` + offset, each counting `weight` times.

    On these axes a training class has unit variance, and the offset has independent `prior_variances` (r,).
    """

    points: Floats
    centers: Floats
    prior_variances: Floats
    prior_gain: float
    weight: float

    def compute_memberships(
        self, offset: Floats, gain: float, variance: float, log_priors: Floats | float = 0
    ) -> Floats:
        """Return the (n, C) posterior class probabilities."""
        centers = gain * self.centers
        return compute_softmax(
            ((self.points - offset) @ centers.T - np.vecdot(centers, centers) / 2) / variance + log_priors
        )

    def fit(self, memberships: Floats, *, is_labelled: bool) -> tuple[float, Floats, float, Floats]:
        """Run EM from (n, C) `memberships`. Return the objective, the offset, the gain and a new sample's variances."""
        (count, rank), gain, variance = self.points.shape, self.prior_gain, self.prior_gain**2
        gain_precision = (_GAIN_STD * self.prior_gain) ** -2
        for _ in range(_EM_STEP_COUNT):
            expected, class_counts = memberships @ self.centers, memberships.sum(axis=0)
            squares, precision = class_counts @ np.vecdot(self.centers, self.centers), self.weight / variance
            offset_variances = 1 / (1 / self.prior_variances + count * precision)
            offset = precision * offset_variances * (self.points - gain * expected).sum(axis=0)
            product = np.vdot(self.points - offset, expected)
            gain = (precision * product + gain_precision * self.prior_gain) / (
                precision * squares + gain_precision
            )
            gain = max(float(gain), self.prior_gain / 10)
            residual = np.square(self.points - offset).sum() - 2 * gain * product + gain**2 * squares
            variance = (residual / rank + MIN_BATCH_SIZE * gain**2) / (count + MIN_BATCH_SIZE)
            if not is_labelled:
                memberships = self.compute_memberships(
                    offset, gain, variance, np.log(class_counts + 1 / len(class_counts))
                )
        log_priors = np.log((class_counts + 1 / len(class_counts)) / (count + 1)) - np.log(
            np.maximum(memberships, 1e-12)
        )
        log_likelihood = (
            np.vdot(memberships, log_priors) - (residual / variance + count * rank * np.log(variance)) / 2
        )
        penalty = offset @ (offset / self.prior_variances) + gain_precision * (gain - self.prior_gain) ** 2
        return self.weight * log_likelihood - penalty / 2, offset, gain, variance + offset_variances
