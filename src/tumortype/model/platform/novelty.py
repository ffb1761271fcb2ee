"""A sample's distance from the training data, with limits from held-out training samples."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from tumortype.arrays import Floats, Ints, Mask, divide_or_zero, group_equal_rows
from tumortype.model.rounding import round_directions, round_means, round_relative
from tumortype.numerics.factors import compute_low_leverage_components

# These three bound the cost of training and the size of the file.
MAX_GENE_COUNT, _MAX_SAMPLE_COUNT, _MAX_COMPONENT_COUNT = 1000, 2000, 40
# A profile of fewer genes has no pattern, and each component needs this many genes to leave a residual.
_GENES_PER_COMPONENT = 10
# In natural logs. A few similar samples would otherwise set a limit that ordinary new ones exceed.
_MIN_MARGIN = 0.3
_FOLD_COUNT = 10
_EPSILON = 1e-12


@dataclass(frozen=True, eq=False)
class NoveltyModel:
    """The training means, SDs and principal components of m genes, which define three measures of a sample.

    0. Distance: the mean squared z score, weighted by `weights`.
    1. Residual: the unweighted mean square of what the components do not explain.
    2. Residual ratio: that residual over the sample's variance between genes. It approaches 1 if the gene ids do not
       belong to the values, even for log ratios, whose genes all have the same mean.

    Attributes
    ----------
    components
        (k, m) principal components of the z scores.
    medians, limits
        (3,) the held-out median of each measure's logarithm, and its upper limit.
    """

    gene_indices: Ints
    weights: Floats
    means: Floats
    scales: Floats
    components: Floats
    medians: Floats
    limits: Floats

    @classmethod
    def fit(
        cls, log_values: Floats, subjects: Ints, gene_indices: Ints, weights: Floats
    ) -> tuple[Self, Floats]:
        """Fit to the (N, m) values of `gene_indices`. Also return the (N,) held-out distances."""

        def fit_rows(rows: Ints) -> Any:
            rows = subsample_rows(rows)
            return cls._fit_moments(log_values[rows], subjects[rows], gene_indices, weights)

        # Large cohorts need only half the folds.
        folds = subjects % (_FOLD_COUNT if len(log_values) < 300 else _FOLD_COUNT // 2)
        measures, shuffled_measures = np.empty((2, len(log_values), 3))
        rng = np.random.default_rng(0)
        for fold in np.unique(folds):
            is_held_out = folds == fold
            model = fit_rows(np.flatnonzero(~is_held_out))
            measures[is_held_out] = model.compute_measures(log_values[is_held_out])
            shuffled_measures[is_held_out] = model.compute_measures(
                rng.permuted(log_values[is_held_out], axis=1)
            )
        model = replace(
            fit_rows(np.arange(len(log_values))),
            medians=np.median(measures, axis=0),
            limits=_compute_limits(measures, shuffled_measures),
        )
        return model, model.compute_distances(measures)

    @classmethod
    def _fit_moments(cls, log_values: Floats, subjects: Ints, gene_indices: Ints, weights: Floats) -> Self:
        is_observed = ~np.isnan(log_values)
        counts = is_observed.sum(axis=0)
        means = divide_or_zero(np.nansum(log_values, axis=0), counts)
        centered = np.where(is_observed, log_values - means, 0)
        variances = divide_or_zero(np.vecdot(centered, centered, axis=0), counts - 1)
        # The added term keeps a gene that hardly varied in training from dominating.
        scales = np.sqrt(variances + variances.mean() / 2 + _EPSILON)
        z_scores = np.divide(centered, scales, out=centered)
        component_count = min(len(gene_indices) // _GENES_PER_COMPONENT, _MAX_COMPONENT_COUNT)
        components = np.linalg.qr(
            (compute_low_leverage_components(z_scores, component_count, subjects) @ z_scores).T
        )[0].T
        # The limits must come from statistics that are as coarse as the stored ones.
        model = cls(gene_indices, weights, means, scales, components, np.zeros(3), np.zeros(3))
        return model.round_statistics(len(log_values))

    def round_statistics(self, sample_count: int) -> Self:
        """Return a copy that hides each of its `sample_count` training samples."""
        scales = round_relative(self.scales, sample_count)
        return replace(
            self,
            weights=round_relative(self.weights, sample_count),
            means=round_means(self.means, scales, sample_count),
            scales=scales,
            components=round_directions(self.components, len(scales) ** -0.5, sample_count),
        )

    def compute_measures(self, log_values: Floats) -> Floats:
        """Return the (n, 3) logarithms of the measures of (n, m) values, over each sample's observed genes."""
        is_observed = ~np.isnan(log_values)
        counts = is_observed.sum(axis=1)
        scaled = np.where(is_observed, log_values, 0) / self.scales
        z_scores = scaled - is_observed * (self.means / self.scales)
        products = z_scores @ self._basis.T
        squares = np.square(z_scores, out=z_scores)
        residuals = np.maximum(
            squares.sum(axis=1) - np.vecdot(self._solve_scores(products, is_observed), products), 0
        )
        mean_squares = divide_or_zero((scaled @ (1 / self.scales)) ** 2, is_observed @ self.scales**-2)
        variation = np.maximum(np.vecdot(scaled, scaled) - mean_squares, 0)
        measures = [
            divide_or_zero(squares @ self.weights, is_observed @ self.weights),
            divide_or_zero(residuals, counts),
            np.where(counts >= _GENES_PER_COMPONENT, residuals / (variation + _EPSILON), 0),
        ]
        return np.log(np.column_stack(measures) + _EPSILON)

    def compute_distances(self, measures: Floats) -> Floats:
        """Rescale the residuals among (n, 3) `measures`, so that 0 is the training median and 1 is the limit."""
        return np.arcsinh((measures - self.medians)[:, 1] / (self.limits - self.medians)[1]) / np.arcsinh(1)

    @cached_property
    def _basis(self) -> Floats:
        """(k, m) an orthonormal basis of the rounded components."""
        return np.linalg.qr(self.components.T)[0].T

    def _solve_scores(self, products: Floats, is_observed: Mask) -> Floats:
        """Return (n, k) least-squares scores on the observed genes. Samples with the same gaps share one solve."""
        scores, incomplete_rows = products.copy(), np.flatnonzero(~is_observed.all(axis=1))
        for pattern, indices in group_equal_rows(is_observed[incomplete_rows]):
            rows, missing_basis = incomplete_rows[indices], self._basis[:, ~pattern]
            gram = (1 + 1e-6) * np.eye(len(missing_basis)) - missing_basis @ missing_basis.T
            scores[rows] = np.linalg.solve(gram, scores[rows].T).T
        return scores


def subsample_rows(rows: Ints) -> Ints:
    """Return at most `_MAX_SAMPLE_COUNT` evenly spaced rows."""
    return rows[:: -(-len(rows) // _MAX_SAMPLE_COUNT)]


def _compute_limits(measures: Floats, shuffled_measures: Floats) -> Floats:
    """Return the medians plus three robust SDs, so that poor training samples do not widen the limits."""
    medians, upper, extreme = np.quantile(measures, [0.5, 0.84, 0.98], axis=0)
    limits = medians + np.maximum(3 * (upper - medians), _MIN_MARGIN)
    # The residual ratio cannot grow much beyond that of shuffled values, so its limit must stay below theirs.
    shuffled_lower, shuffled_median = np.quantile(shuffled_measures[:, 2], [0.16, 0.5])
    limits[2] = min(limits[2], max(extreme[2], shuffled_median - 4 * (shuffled_median - shuffled_lower)))
    return limits
