"""Test whether a sample is of the training tissue, with gene ids that belong to its values."""

from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import NormalDist
from typing import Self

import numpy as np

from tumortype.arrays import Floats, Ints, Mask, compute_orthonormal_basis, divide_or_zero
from tumortype.numerics.class_model.model import ClassModel
from tumortype.numerics.class_model.scoring import ClassScores

# The one-sided critical value of all tests against randomly assigned gene ids.
CRITICAL_Z_SCORE = NormalDist().inv_cdf(0.99)
# More genes add cost and no power, and later factors are mostly noise.
_MAX_GENE_COUNT, _FACTOR_COUNT = 1_000, 8
# A floor that censors this fraction of the highly expressed genes hides the profile, as in early arrays.
_MAX_FLOOR_FRACTION = 0.15


@dataclass(frozen=True, eq=False)
class ProfileMatch:
    """How n samples agree with the training data in what all classes share. All arrays have the shape (n,).

    Attributes
    ----------
    gene_counts
        The genes of the class model that the sample has.
    correlations, z_scores
        Its correlation with the training profile, partial on the class effects, and Fisher's test statistic.
    expected_correlations
        The correlation that a training sample has.
    is_coherent
        Whether its genes covary as in training, significantly more than shuffled values would.
    is_floored
        Whether so many of the highly expressed genes are at its minimum that it cannot show the profile.
    is_centered, is_uninformative
        Whether its values are gene-centred, and whether they are absolute levels where the model has none.
    is_mirrored
        Whether its centred values fit a class better with the opposite sign. Two classes cannot show that.
    """

    gene_counts: Ints
    correlations: Floats
    z_scores: Floats
    expected_correlations: Floats
    is_coherent: Mask
    is_floored: Mask
    is_centered: Mask
    is_uninformative: Mask
    is_mirrored: Mask

    @classmethod
    def from_scores(cls, scores: ClassScores) -> Self:
        model, count = scores.regression.model, len(scores.row_indices)
        positions = select_background_genes(len(model.profile))
        background, effect_basis, factor_basis, scales = _build_bases(model)
        is_added = scores.is_centered & (not model.is_centered)
        values = scores.deviations.take(positions, axis=1) + np.outer(~is_added, background.profile)

        profile, residuals = (
            array - array @ effect_basis @ effect_basis.T for array in (background.profile, values)
        )
        slopes = divide_or_zero(residuals @ profile, profile @ profile)
        correlations = slopes * np.sqrt(divide_or_zero(profile @ profile, np.vecdot(residuals, residuals)))
        degrees_of_freedom = max(len(positions) - effect_basis.shape[1] - 2, 0)
        levels = background.profile - background.profile.mean()
        scaled = (values - values.mean(axis=1, keepdims=True) - np.outer(slopes, levels)) * scales
        explained = divide_or_zero(np.square(scaled @ factor_basis).sum(axis=1), np.vecdot(scaled, scaled))
        # Wilson and Hilferty's normal approximation of the chi-squared distribution.
        rank = max(factor_basis.shape[1], 1)
        critical_ratio = (1 - 2 / (9 * rank) + CRITICAL_Z_SCORE * np.sqrt(2 / (9 * rank))) ** 3
        is_at_floor = values[:, levels >= np.median(levels)] <= values.min(axis=1, keepdims=True) + 1e-9
        expected = np.sqrt(divide_or_zero(profile @ profile, profile @ profile + background.variances.sum()))
        return cls(
            gene_counts=np.full(count, len(model.profile)),
            correlations=correlations,
            z_scores=np.sqrt(degrees_of_freedom) * np.arctanh(np.clip(correlations, -0.999, 0.999)),
            expected_correlations=np.full(count, expected),
            is_coherent=explained * len(positions) > critical_ratio * rank,
            is_floored=is_at_floor.mean(axis=1) >= _MAX_FLOOR_FRACTION,
            is_centered=scores.is_centered,
            is_uninformative=~scores.is_centered & model.is_centered,
            is_mirrored=_find_mirrored_samples(scores),
        )

    @classmethod
    def allocate(cls, count: int) -> Self:
        """Return the match of `count` samples without any value."""
        return cls(np.zeros(count, np.intp), *np.zeros((3, count)), *np.zeros((5, count), dtype=bool))


def select_background_genes(gene_count: int) -> Ints:
    """Return evenly spaced positions, which are independent of the classes."""
    return np.linspace(0, gene_count - 1, min(gene_count, _MAX_GENE_COUNT)).astype(np.intp)


def _find_mirrored_samples(scores: ClassScores) -> Mask:
    model = scores.regression.model
    if len(model.means) < 3 or not scores.is_centered.any():
        return np.zeros(len(scores.is_centered), dtype=bool)
    # A sign inversion reflects log ratios about the reference pool, which need not lie at the profile.
    mirrored = replace(scores, deviations=-scores.deviations - 2 * model.is_centered * model.profile)
    return scores.is_centered & (mirrored.similarities.max(axis=1) > scores.similarities.max(axis=1))


@lru_cache(maxsize=1)
def _build_bases(model: ClassModel) -> tuple[ClassModel, Floats, Floats, Floats]:
    """Return the background model, orthonormal bases of its effects and its scaled factors, and the genes' scales."""
    background = model.select_genes(select_background_genes(len(model.profile)))
    scales = divide_or_zero(1.0, np.sqrt(background.total_variances + background.total_variances.mean()))
    effect_basis = compute_orthonormal_basis(np.vstack([np.ones(len(scales)), background.effects]).T)
    factor_basis = compute_orthonormal_basis(
        (np.vstack([background.loadings[:_FACTOR_COUNT], background.effects]) * scales).T
    )
    return background, effect_basis, factor_basis, scales
