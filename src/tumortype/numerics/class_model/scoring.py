"""Score samples one at a time, each on the genes that it has."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tumortype.arrays import Floats, Ints, Mask, divide_or_zero, group_equal_rows, split_range
from tumortype.numerics.class_model.model import ClassModel
from tumortype.numerics.class_model.normalization import normalize_samples
from tumortype.numerics.class_model.regression import ClassRegression, get_regression

_CHUNK_ELEMENT_COUNT = 2**20
_MIXTURE_SHARES = np.array([0, 0.1, 0.3, 0.5, 0.7, 0.9])


@dataclass(frozen=True, eq=False)
class ClassScores:
    """The regression of n samples that have the same genes.

    Attributes
    ----------
    row_indices
        (n,) their rows in the input.
    deviations
        (n, f) their values on the training scale minus the profile, in the genes of `regression.model`.
    is_centered
        (n,) mask of the samples whose input values were gene-centred.
    """

    regression: ClassRegression
    row_indices: Ints
    deviations: Floats
    is_centered: Mask

    @cached_property
    def winsorized_deviations(self) -> Floats:
        """(n, f) `deviations` within the regression's bounds."""
        return np.clip(self.deviations, *self.regression.deviation_bounds)

    @cached_property
    def coefficients(self) -> Floats:
        """(n, C) regression coefficients, which sum to 0. The largest is the predicted class."""
        return self.winsorized_deviations @ self.regression.weights.T

    @cached_property
    def noise_ratios(self) -> Floats:
        """(n,) mean squared deviation relative to that of a training sample, and at least 1."""
        total_variance = self.regression.model.total_variances.sum()
        return np.maximum(divide_or_zero(np.vecdot(self.deviations, self.deviations), total_variance), 1)

    @cached_property
    def logits(self) -> Floats:
        """(n, C) logits under equal priors, on an unknown platform."""
        return self.regression.compute_logits(self.coefficients, self.noise_ratios)

    @cached_property
    def shares(self) -> Floats:
        """(n, C) non-negative shares of the classes in each sample, which sum to 1.

        A platform shrinks all coefficients by an unknown gain. With more than two classes, that is estimated by
        assuming that the two largest shares sum to 1.
        """
        expected, class_count = self.regression.class_coefficients, self.coefficients.shape[1]
        scaled = divide_or_zero(self.coefficients * (class_count - 1), expected.trace())
        if class_count > 2:
            gains = np.partition(scaled, -2, axis=1)[:, -2:].sum(axis=1, keepdims=True) / (
                1 - 2 / class_count
            )
            scaled = divide_or_zero(scaled, np.minimum(gains, 1))
        return project_to_simplex(scaled)

    @cached_property
    def cosines(self) -> Floats:
        """(n, C) cosines between each sample's deviation and each class effect, in the marker genes."""
        effect_norms = np.maximum(self.regression.similarity_space.gram.diagonal(), 0)
        return divide_or_zero(self._products, np.sqrt(np.outer(self._squared_norms, effect_norms)))

    @cached_property
    def marker_levels(self) -> Floats:
        """(n, C) projections on each class effect: 0 at the profile, and 1 for a typical new sample of that class."""
        return divide_or_zero(self._products, self.regression.class_levels)

    @cached_property
    def marker_level_errors(self) -> Floats:
        """(n, C) standard errors of `marker_levels`, given each sample's `noise_ratios`."""
        regression = self.regression
        variances = regression.model.dispersion * np.outer(self.noise_ratios, regression.level_variances)
        return np.sqrt(variances) / np.maximum(regression.class_levels, 1e-12)

    @cached_property
    def similarities(self) -> Floats:
        """(n, C) `cosines` over the residual SD. An unseen class has a lower cosine or a larger residual."""
        # The floor matters in a panel that has hardly more genes than classes.
        return self.cosines / np.sqrt(np.maximum(self.residuals, 0.05))[:, None]

    @cached_property
    def residuals(self) -> Floats:
        """(n,) mean squared standardised residual of the markers, after the regression on all classes."""
        space = self.regression.similarity_space
        explained = np.vecdot(
            self._products @ np.linalg.pinv(space.gram, 1e-9, hermitian=True), self._products
        )
        return np.maximum(self._squared_norms - explained, 0) / len(space.positions)

    def find_runners_up(self, called: Ints) -> Ints:
        """Return the (n,) class with the largest coefficient, other than the `called` one."""
        is_called = np.arange(self.coefficients.shape[1]) == called[:, None]
        return np.where(is_called, -np.inf, self.coefficients).argmax(axis=1)

    def fit_mixtures(self, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """Fit each sample as a mixture of its classes `first` and `second`, on the training scale.

        Return the (n,) share of `second`, and the gain: the log ratio of the squared distances from `first` and from
        the best mixture. Both are 0 if no mixture is nearer. Tissues mix on the linear scale, where the higher class
        dominates each gene, so the coefficients alone underestimate a class whose markers are mostly low.
        """
        space = self.regression.similarity_space
        residuals = self.deviations.take(space.positions, axis=1) - space.effects[first]
        pairs, pair_codes = np.unique(np.column_stack([first, second]), axis=0, return_inverse=True)
        ratios = np.exp2(np.clip(space.effects[pairs[:, 1]] - space.effects[pairs[:, 0]], -40, 40))
        distances = np.column_stack(
            [
                space.compute_squared_norms(residuals - np.log2(1 + share * (ratios - 1))[pair_codes]) + 1e-12
                for share in _MIXTURE_SHARES
            ]
        )
        return _MIXTURE_SHARES[distances.argmin(axis=1)], np.log(distances[:, 0] / distances.min(axis=1))

    @cached_property
    def _products(self) -> Floats:
        space = self.regression.similarity_space
        return self.deviations.take(space.positions, axis=1) @ space.discriminants.T

    @cached_property
    def _squared_norms(self) -> Floats:
        space = self.regression.similarity_space
        return space.compute_squared_norms(self.deviations.take(space.positions, axis=1))


def score_samples(
    model: ClassModel, log_values: Floats, *, has_both_signs: Mask | None = None, normalize: bool = True
) -> Iterator[ClassScores]:
    """Yield the scores of samples in chunks of rows. Rows without any value are skipped.

    Parameters
    ----------
    log_values
        (n, g) finite log2 values in the genes of `model`, or NaN.
    has_both_signs
        (n,) mask of the samples that may be gene-centred. By default all are if the model is, and otherwise none.
    normalize
        False if the values are on the training scale already.
    """
    if has_both_signs is None:
        has_both_signs = np.full(len(log_values), model.is_centered)
    for is_observed, group_rows in group_equal_rows(~np.isnan(log_values)):
        if not len(positions := np.flatnonzero(is_observed)):
            continue
        regression = get_regression(model, positions)
        for chunk in split_range(len(group_rows), _CHUNK_ELEMENT_COUNT // len(positions)):
            rows = group_rows[chunk]
            values, is_centered = log_values[rows].take(positions, axis=1), has_both_signs[rows]
            if normalize:
                values, is_centered = normalize_samples(regression.model, values, is_centered)
            yield ClassScores(regression, rows, values - regression.model.profile, is_centered)


def compute_logits(model: ClassModel, log_values: Floats, has_both_signs: Mask | None = None) -> Floats:
    """Return (n, C) logits under equal priors, which are 0 for a sample without any value. See `score_samples`."""
    logits = np.zeros((len(log_values), len(model.means)))
    for scores in score_samples(model, log_values, has_both_signs=has_both_signs):
        logits[scores.row_indices] = scores.logits
    return logits


def project_to_simplex(points: Floats) -> Floats:
    """Return the nearest non-negative rows that sum to 1.

    >>> project_to_simplex(np.array([[0.75, 0.25, -1.0], [0.25, 0.0, -0.25]])).round(2)
    array([[0.75, 0.25, 0.  ],
           [0.58, 0.33, 0.08]])
    """
    sums = np.cumsum(-np.sort(-points, axis=1), axis=1)
    thresholds = ((sums - 1) / np.arange(1, points.shape[1] + 1)).max(axis=1, keepdims=True)
    return np.maximum(points - thresholds, 0)
