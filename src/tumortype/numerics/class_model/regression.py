"""Generalised least-squares regression of samples on the class means, for one set of genes.

Another platform, or a low purity, shrinks a sample's deviation from the mean profile. A distance to the class means
then favours the classes near the centre, whereas regression coefficients only shrink. Another platform also adds an
offset to each gene. The offsets count as noise in every gene, so large class differences get most of the weight.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from tumortype.arrays import Floats, Ints, divide_or_zero
from tumortype.numerics.class_model.model import ClassModel

# Coefficients are averaged over marker sets, which have this many of each class's highest and lowest genes.
MARKER_COUNTS = (10, 30, 100, 300)
# The marker set in which similarities and residuals are measured.
_SIMILARITY_MARKER_COUNT = 30
# Relative to the mean squared length of a class effect. It stabilises the coefficients of similar classes.
_RIDGE_PENALTY = 0.1
# Platforms also differ in each gene's response, so its noise includes this multiple of its between-class variance.
_RESPONSE_VARIANCE = 4.0
# Prior SD of the nuisance coefficients: large enough to project them out.
_NUISANCE_STD = 100.0
# Offsets that are aligned with the classes do not average out over the genes: another laboratory's tumours are purer,
# or its pathologists draw the boundary elsewhere. This is their variance, relative to that between the class means.
_SHIFT_VARIANCE = 0.45
# The part of a sample's squared deviations that acts like independent gene offsets.
_OFFSET_FRACTION = 0.15
# A failed probe or a rare event moves a gene arbitrarily far. Values count up to this many SDs beyond the class means.
_WINSORIZATION_LIMIT = 2.0
_EPSILON = 1e-12


@dataclass(frozen=True, eq=False)
class MarkerSpace:
    """m marker genes, with the inner product that the inverse of their noise covariance defines.

    Attributes
    ----------
    positions
        (m,) positions of the markers in the class model.
    noise_stds, basis
        (m,) and (k, m). For values divided by `noise_stds`, the inverse covariance is I - basis' basis.
    effects
        (C, m) class effects in log2 units.
    """

    positions: Ints
    noise_stds: Floats
    basis: Floats
    effects: Floats

    @classmethod
    def from_model(cls, model: ClassModel, positions: Ints) -> MarkerSpace:
        """Build the space of the genes at `positions`, using Woodbury's identity."""
        markers = model.select_genes(positions)
        # A gene's offset variance lies between its own and the mean within-class variance. It grows with the markers
        # per training sample, because the factors are then overfitted and leave too little specific variance.
        mean_variance = markers.variances.mean() + 1e-6 * markers.total_variances.mean() + _EPSILON
        offset_variances = (
            (1 + len(positions) / model.class_sizes.sum()) * (markers.variances + mean_variance) / 2
        )
        response_variances = _RESPONSE_VARIANCE * np.square(markers.effects).mean(axis=0)
        noise_stds = np.sqrt(markers.specific_variances + offset_variances + response_variances)
        # Platforms differ in a constant and in their dynamic range, which scales the profile.
        levels = (markers.profile - markers.profile.mean()) * (not model.is_centered)
        nuisance = _NUISANCE_STD * np.array([np.full(len(positions), np.sqrt(mean_variance)), levels])
        factors = np.vstack([markers.loadings, nuisance]) / noise_stds
        cholesky = np.linalg.cholesky(np.eye(len(factors)) + factors @ factors.T)
        return cls(positions, noise_stds, np.linalg.inv(cholesky) @ factors, markers.effects)

    @cached_property
    def discriminants(self) -> Floats:
        """(C, m) class effects times the inverse covariance."""
        scaled = self.effects / self.noise_stds
        return (scaled - scaled @ self.basis.T @ self.basis) / self.noise_stds

    @cached_property
    def gram(self) -> Floats:
        """(C, C) inner products of the class effects."""
        return self.discriminants @ self.effects.T

    def solve_weights(self) -> Floats:
        """Return (C, m) weights that map deviations from the profile to ridge coefficients."""
        penalty = _RIDGE_PENALTY * self.gram.diagonal().mean() + _EPSILON
        return np.linalg.inv(self.gram + penalty * np.eye(len(self.gram))) @ self.discriminants

    def compute_squared_norms(self, deviations: Floats) -> Floats:
        """Return the (n,) squared norms of (n, m) `deviations`."""
        scaled = deviations / self.noise_stds
        return np.maximum(np.vecdot(scaled, scaled) - np.square(scaled @ self.basis.T).sum(axis=1), 0)


@dataclass(frozen=True, eq=False)
class ClassRegression:
    """The regression on the f genes of `model`, which are those that some samples have."""

    model: ClassModel

    @cached_property
    def weights(self) -> Floats:
        """(C, f) weights that map deviations from the profile to coefficients, which sum to 0 over the classes."""
        weights = np.zeros(self.model.means.shape)
        for marker_count in MARKER_COUNTS:
            space = (
                self._shared_space
                if marker_count == _SIMILARITY_MARKER_COUNT
                else self._build_space(marker_count)
            )
            weights[:, space.positions] += space.solve_weights() / len(MARKER_COUNTS)
        return weights

    @cached_property
    def deviation_bounds(self) -> tuple[Floats, Floats]:
        """(f,) the lowest and the highest deviations from the profile that count in the regression."""
        model = self.model
        margins = _WINSORIZATION_LIMIT * np.sqrt(model.variances + np.median(model.variances))
        return model.effects.min(axis=0) - margins, model.effects.max(axis=0) + margins

    @cached_property
    def similarity_space(self) -> MarkerSpace:
        """The markers in which samples are compared with the classes, with only their significant effects."""
        space = self._shared_space
        return replace(space, effects=self.model.select_genes(space.positions).significant_effects)

    @cached_property
    def class_levels(self) -> Floats:
        """(C,) the expected product of a new sample of each class with its discriminant in `similarity_space`."""
        products = np.vecdot(self.similarity_space.discriminants, self._shared_space.effects)
        return self.model.attenuation * np.maximum(products, 0)

    @cached_property
    def class_coefficients(self) -> Floats:
        """(C, C) expected coefficients of a new sample of each class, in rows."""
        return self.model.attenuation * self.model.effects @ self.weights.T

    @cached_property
    def within_covariance(self) -> Floats:
        """(C, C) covariance of the coefficients within a class, on the training platform."""
        model, factors = self.model, self.weights @ self.model.loadings.T
        return model.dispersion * (
            (self.weights * model.specific_variances) @ self.weights.T + factors @ factors.T
        )

    @cached_property
    def offset_covariance(self) -> Floats:
        """(C, C) covariance of the coefficients under independent gene offsets of the genes' own total variance."""
        variances = (self.model.total_variances + self.model.total_variances.mean()) / 2
        return (self.weights * variances) @ self.weights.T

    def compute_platform_covariance(self, noise_ratio: float, shift_variance: float | None = None) -> Floats:
        """Return the (C, C) prior covariance of an unknown platform's offset in the coefficients."""
        means = self.class_coefficients
        if shift_variance is None:
            # With many classes, a shift concentrates in the directions between related classes.
            shift_variance = _SHIFT_VARIANCE * (len(means) / 2) ** 0.6
        return (
            _OFFSET_FRACTION * noise_ratio * self.offset_covariance
            + shift_variance * means.T @ means / len(means)
        )

    def compute_logits(self, coefficients: Floats, noise_ratios: Floats) -> Floats:
        """Return (n, C) logits on an unknown platform, under equal priors and in the order of `coefficients`.

        The log odds of two classes that are adjacent in that order are the difference of their coefficients, times
        its expected value, divided by its variance.
        """
        order = np.argsort(-coefficients, axis=1)
        pairs = order[:, :-1], order[:, 1:]
        variances = _compute_contrasts(self.within_covariance + self.compute_platform_covariance(0))[pairs]
        variances += (
            _OFFSET_FRACTION * noise_ratios[:, None] * _compute_contrasts(self.offset_covariance)[pairs]
        )
        differences = np.diff(np.take_along_axis(coefficients, order, axis=1))
        log_odds = divide_or_zero(differences * _compute_contrasts(self.class_coefficients)[pairs], variances)
        logits = np.zeros(coefficients.shape)
        np.put_along_axis(logits, order[:, 1:], log_odds.cumsum(axis=1), axis=1)
        return logits - logits.mean(axis=1, keepdims=True)

    @cached_property
    def mean_logit_slope(self) -> float:
        """The factor from coefficients to logits, pooled over all pairs of classes."""
        variance = np.trace(self.within_covariance + self.compute_platform_covariance(1))
        return float(divide_or_zero(self.class_coefficients.trace(), variance))

    @cached_property
    def share_std(self) -> float:
        """The typical SD of another class's share in a pure sample."""
        class_count = len(self.model.means)
        variance = self.within_covariance.trace() * (class_count - 1) * (2 if class_count > 2 else 0.5)
        return float(divide_or_zero(np.sqrt(variance), self.class_coefficients.trace()))

    @cached_property
    def separations(self) -> Floats:
        """(C, C) distances between the classes on another platform, in SDs of their coefficients' difference."""
        variances = _compute_contrasts(self.within_covariance + self.offset_covariance)
        return divide_or_zero(
            _compute_contrasts(self.model.significant_effects @ self.weights.T), np.sqrt(variances)
        )

    @cached_property
    def level_variances(self) -> Floats:
        """(C,) variances of a training sample's products with the discriminants of `similarity_space`."""
        space = self.similarity_space
        factors = space.discriminants @ self.model.loadings[:, space.positions].T
        return np.square(space.discriminants) @ self.model.specific_variances[space.positions] + np.vecdot(
            factors, factors
        )

    @cached_property
    def marker_strengths(self) -> Floats:
        """(C, f) moderated standardised effects. Adding the median SD favours large differences, which transfer."""
        effects, stds = self.model.effects, np.sqrt(self.model.variances)
        return divide_or_zero(
            effects - effects.mean(axis=1, keepdims=True), stds + np.median(stds) + _EPSILON
        )

    @cached_property
    def specific_markers(self) -> Ints:
        """(C, 10) positions of the genes in which each class most exceeds all others, padded with -1."""
        second, first = np.partition(self.marker_strengths, -2, axis=0)[-2:]
        margins = 2 * self.marker_strengths - np.where(self.marker_strengths == first, second, first)
        positions = _argsort_smallest(-margins, min(MARKER_COUNTS))
        return np.pad(positions, ((0, 0), (0, min(MARKER_COUNTS) - positions.shape[1])), constant_values=-1)

    @cached_property
    def _sorted_markers(self) -> Ints:
        """(2C, m) positions of each class's highest genes, then of its lowest, strongest first."""
        return _argsort_smallest(
            np.vstack([-self.marker_strengths, self.marker_strengths]), max(MARKER_COUNTS)
        )

    @cached_property
    def _shared_space(self) -> MarkerSpace:
        return self._build_space(_SIMILARITY_MARKER_COUNT)

    def _build_space(self, marker_count: int) -> MarkerSpace:
        return MarkerSpace.from_model(self.model, np.unique(self._sorted_markers[:, :marker_count]))


def get_regression(model: ClassModel, positions: Ints) -> ClassRegression:
    """Return the regression on the genes at `positions`. Consecutive chunks of samples share one."""
    return _get_cached_regression(model, positions.astype(np.intp).tobytes())


@lru_cache(maxsize=2)
def _get_cached_regression(model: ClassModel, positions: bytes) -> ClassRegression:
    return ClassRegression(model.select_genes(np.frombuffer(positions, dtype=np.intp)))


def _argsort_smallest(keys: Floats, count: int) -> Ints:
    """Return the columns of each row's `count` smallest `keys`, in increasing order of key."""
    # Single precision keeps rounding errors from reordering equal keys.
    keys, count = keys.astype(np.float32), min(count, keys.shape[1])
    columns = np.argpartition(keys, count - 1, axis=1)[:, :count]
    return np.take_along_axis(columns, np.argsort(np.take_along_axis(keys, columns, axis=1)), axis=1)


def _compute_contrasts(matrix: Floats) -> Floats:
    """Return the (C, C) values of (e_i - e_j)' `matrix` (e_i - e_j) for all pairs of classes."""
    return np.maximum(matrix.diagonal()[:, None] + matrix.diagonal() - matrix - matrix.T, 0)
