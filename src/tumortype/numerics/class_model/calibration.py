"""Calibrate a `ClassModel` on samples that inner folds hold out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tumortype.arrays import Floats, Ints, divide_or_zero
from tumortype.numerics.batch.folds import Folds, draw_inner_folds
from tumortype.numerics.batch.matrix import Matrix
from tumortype.numerics.class_model.fitting import fit_class_model, get_log_values, subsample_classes
from tumortype.numerics.class_model.model import ClassModel
from tumortype.numerics.class_model.scoring import ClassScores, score_samples
from tumortype.numerics.classifiers.calibration import compute_balanced_weights

# Few parameters are fitted, so the inner folds stop once they have held out this many samples, and of each class,
# or twice as many samples in all.
_HELD_OUT_COUNT, _HELD_OUT_CLASS_SIZE = 150, 10
# On real platforms, a sample's squared deviations are about this multiple of a training sample's.
_SIMULATED_NOISE_RATIO = 3.0
# Each held-out sample is simulated on this many platforms, or on fewer if that would give more logits than the limit.
_MAX_PLATFORM_COUNT, _MAX_LOGIT_COUNT = 20, 2**17


@dataclass(frozen=True, eq=False)
class InnerFit:
    """A model of an inner fold, with the matrix `rows` (n,) that it held out and their `labels` (n,)."""

    model: ClassModel
    rows: Ints
    labels: Ints

    def score_held_out(
        self, matrix: Matrix, *, normalize: bool = True, gene_step: int = 1
    ) -> Iterator[ClassScores]:
        """Score the held-out rows on every `gene_step`-th gene. `row_indices` of the scores index `rows`."""
        cohort_codes = np.zeros(len(self.rows)) if matrix.cohorts is None else matrix.cohorts[self.rows]
        values = get_log_values(matrix, self.rows, self.model.gene_indices)
        for code in np.unique(cohort_codes) if np.isnan(values).any() else []:
            # Imputing scattered missing values lets one regression serve the whole cohort.
            members = values[cohort_codes == code]
            means = divide_or_zero(np.nansum(members, axis=0), (counts := (~np.isnan(members)).sum(axis=0)))
            values[cohort_codes == code] = np.where(np.isnan(members) & (counts > 0), means, members)
        values[:, np.arange(values.shape[1]) % gene_step > 0] = np.nan
        return score_samples(self.model, values, normalize=normalize)


def fit_calibrated_model(
    matrix: Matrix, fold: Folds, *, seed: int, gene_indices: Ints | None = None
) -> tuple[ClassModel, list[InnerFit]]:
    """Return the calibrated model of the training rows of one `fold`, and the inner fits that calibrated it."""
    labels, class_count = fold.labels[0], fold.n_classes
    model = fit_class_model(matrix, labels, fold.train[0], class_count, gene_indices=gene_indices)
    inner = draw_inner_folds(fold, order=matrix.order, groups=matrix.groups, seed=seed)
    fits, held_out_counts = list[InnerFit](), np.zeros(class_count)
    for is_training, test_rows in zip(inner.train, inner.test, strict=True):
        class_size = max(_HELD_OUT_COUNT // class_count, _HELD_OUT_CLASS_SIZE)
        if (
            len(rows := subsample_classes(test_rows[test_rows >= 0], labels, class_size))
            and is_training.any()
        ):
            inner_model = fit_class_model(matrix, labels, is_training, class_count, gene_indices=gene_indices)
            fits.append(InnerFit(inner_model, rows, labels[rows]))
            held_out_counts += np.bincount(labels[rows], minlength=class_count)
        has_all_classes = np.median(held_out_counts) >= _HELD_OUT_CLASS_SIZE
        if held_out_counts.sum() >= _HELD_OUT_COUNT * (1 if has_all_classes else 2):
            break
    attenuation, dispersion = _fit_calibration(matrix, fits, class_count)
    calibration: dict[str, Any] = {"attenuation": attenuation, "dispersion": dispersion}
    return replace(model, **calibration), [
        replace(fit, model=replace(fit.model, **calibration)) for fit in fits
    ]


def _fit_calibration(matrix: Matrix, fits: list[InnerFit], class_count: int) -> tuple[float, float]:
    """Regress held-out coefficients on their expected values. Return the slope and the relative residual variance."""
    terms, labels = [np.zeros((0, 4))], [np.zeros(0, dtype=np.intp)]
    for fit in fits:
        for scores in fit.score_held_out(matrix):
            labels.append(fit.labels[scores.row_indices])
            observed, expected = scores.coefficients, scores.regression.class_coefficients[labels[-1]]
            variances = np.full(len(observed), scores.regression.within_covariance.trace())
            products = (
                np.vecdot(observed, observed),
                np.vecdot(observed, expected),
                np.vecdot(expected, expected),
            )
            terms.append(np.column_stack([*products, variances]))
    weights = compute_balanced_weights(np.concatenate(labels), class_count)
    observed_squares, product, expected_squares, variance = weights @ np.concatenate(terms)
    # A positive slope keeps the classes ordered even at chance level, so that no call depends on class names.
    slope = float(np.clip(divide_or_zero(product, expected_squares), 1e-3, 1))
    residual_squares = observed_squares - 2 * slope * product + slope**2 * expected_squares
    return slope, max(float(divide_or_zero(residual_squares, variance)), 1.0)


def simulate_platform_shift(
    matrix: Matrix, fits: list[InnerFit], *, gene_step: int, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """Return (M, C) logits and (M,) labels of the held-out samples on simulated platforms with fewer genes.

    Coefficients are linear in the genes, so a platform's offsets are drawn as their effect on the coefficients.
    """
    logits, labels = [], []
    logit_count = sum(len(fit.rows) * len(fit.model.means) for fit in fits)
    platform_count = int(np.clip(_MAX_LOGIT_COUNT // logit_count, 1, _MAX_PLATFORM_COUNT))
    for fit in fits:
        for scores in fit.score_held_out(matrix, gene_step=gene_step):
            regression, shape = scores.regression, (platform_count, len(scores.row_indices))
            covariance = regression.compute_platform_covariance(_SIMULATED_NOISE_RATIO)
            offsets = rng.multivariate_normal(
                np.zeros(len(covariance)), covariance, shape, check_valid="ignore"
            )
            coefficients = np.concatenate(scores.coefficients + offsets)
            logits.append(
                regression.compute_logits(coefficients, np.full(len(coefficients), _SIMULATED_NOISE_RATIO))
            )
            labels.extend([fit.labels[scores.row_indices]] * platform_count)
    return np.concatenate(logits), np.concatenate(labels)
