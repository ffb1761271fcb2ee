"""The summary statistics from which a regression is solved for any subset of the genes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tumortype.arrays import Floats, Ints, Mask, divide_or_zero

# Standard normal quantiles at 0.1, 0.3, ..., 0.9.
_NORMAL_QUANTILES = np.array([-1.2816, -0.5244, 0.0, 0.5244, 1.2816])


@dataclass(frozen=True, eq=False)
class ClassModel:
    """Means of C classes and their pooled covariance in g genes, on the log2 scale of the training data.

    Attributes
    ----------
    gene_indices
        (g,) columns of the training matrix or, in a saved model, indices into the model's genes.
    means
        (C, g) class means.
    variances, loadings
        (g,) within-class variances, and (k, g) the leading factors of the within-class covariance.
    class_sizes
        (C,) training samples in each class.
    is_centered
        True if the training values were gene-centred (log ratios, z-scores), so `means` has no absolute levels.
    attenuation, dispersion
        The calibration: the mean and the variance of held-out coefficients, relative to those that the statistics
        predict.
    """

    gene_indices: Ints
    means: Floats
    variances: Floats
    loadings: Floats
    class_sizes: Ints
    is_centered: bool
    attenuation: float = 1.0
    dispersion: float = 1.0

    def select_genes(self, positions: Ints | Mask) -> ClassModel:
        """Return the model of the genes at `positions` in `gene_indices`."""
        return replace(
            self,
            gene_indices=self.gene_indices[positions],
            means=self.means[:, positions],
            variances=self.variances[positions],
            loadings=self.loadings[:, positions],
        )

    @cached_property
    def profile(self) -> Floats:
        """(g,) mean of the class means."""
        return self.means.mean(axis=0)

    @cached_property
    def effects(self) -> Floats:
        """(C, g) class means minus `profile`."""
        return self.means - self.profile

    @cached_property
    def significant_effects(self) -> Floats:
        """(C, g) `effects`, shrunk by a garrote that sets those within two standard errors to 0.

        Markers are selected for large effects, which are therefore overestimated.
        """
        squared_errors = np.outer((1 - 1 / len(self.means)) / np.maximum(self.class_sizes, 1), self.variances)
        effects = self.effects * np.maximum(
            1 - divide_or_zero(4 * squared_errors, np.square(self.effects)), 0
        )
        return effects - effects.mean(axis=0)

    @cached_property
    def total_variances(self) -> Floats:
        """(g,) variances over equally weighted classes."""
        return self.variances + np.square(self.effects).mean(axis=0)

    @cached_property
    def specific_variances(self) -> Floats:
        """(g,) the part of `variances` that the factors do not explain."""
        return np.maximum(self.variances - np.einsum("ij,ij->j", self.loadings, self.loadings), 0)

    @cached_property
    def quantiles(self) -> Floats:
        """At least 5g sorted values that approximate a training sample's distribution over the genes."""
        means = self.means - self.effects.mean(axis=1, keepdims=True)
        # Many classes cover the distribution with one quantile of each gene, in turn.
        has_many_classes = len(means) >= 2 * len(_NORMAL_QUANTILES)
        z_scores = (
            np.resize(_NORMAL_QUANTILES, means.shape)
            if has_many_classes
            else _NORMAL_QUANTILES[:, None, None]
        )
        values = (means + z_scores * np.sqrt(self.variances)).ravel()
        values.sort()
        step = len(values) // (len(_NORMAL_QUANTILES) * means.shape[1])
        return values[step // 2 :: step].copy()
