"""Pool the moments of cohorts from different platforms. Class differences are estimated within cohorts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tumortype.arrays import Floats, Mask, divide_or_zero

# Prior variance of a cohort's offset in a gene, in within-class variances. It is large, so that cohorts are compared
# with each other only for classes that share no cohort.
_COHORT_OFFSET_VARIANCE = 30.0
# Class effects differ between hospitals, so the effective size of a class in one cohort saturates here.
_MAX_EFFECTIVE_CLASS_SIZE = 20


@dataclass(frozen=True, eq=False)
class CohortMoments:
    """Statistics of one cohort's training rows, in its own log units.

    Attributes
    ----------
    class_sizes, means
        (C,) row counts and (C, g) class means.
    is_measured
        (g,) mask of the genes that the cohort has.
    residuals, degrees_of_freedom
        (n, g) a subsample of rows minus their class means, 0 where missing, and (g,) their degrees of freedom.
    is_centered
        True if the values are gene-centred.
    """

    class_sizes: Floats
    means: Floats
    is_measured: Mask
    residuals: Floats
    degrees_of_freedom: Floats
    is_centered: bool

    @cached_property
    def profile(self) -> Floats:
        """(g,) mean of the means of the classes that the cohort has."""
        return self.means[self.class_sizes > 0].mean(axis=0)

    @cached_property
    def variances(self) -> Floats:
        """(g,) within-class variances."""
        return divide_or_zero(np.einsum("ij,ij->j", self.residuals, self.residuals), self.degrees_of_freedom)


def pool_cohorts(cohorts: Sequence[CohortMoments]) -> tuple[CohortMoments, Floats]:
    """Return the pooled moments, and (K, g) each cohort's offset from the pooled profile (NaN where unknown).

    All are on the scale of the anchor: the cohort with the most measured values, among those with absolute levels.
    """
    anchor = max(
        cohorts, key=lambda cohort: (not cohort.is_centered, cohort.is_measured.sum() * len(cohort.residuals))
    )
    cohorts = [cohort if cohort is anchor else _rescale_cohort(cohort, anchor) for cohort in cohorts]
    effects = _estimate_class_effects(cohorts, anchor)
    profiles = np.array([_estimate_profile(cohort, effects, anchor) for cohort in cohorts])
    is_known = ~np.isnan(profiles)
    profile = divide_or_zero(np.nansum(profiles, axis=0), is_known.sum(axis=0))
    # A gene that only centred cohorts measured has no known level.
    is_measured = is_known.any(axis=0)
    pooled = CohortMoments(
        class_sizes=np.sum([cohort.class_sizes for cohort in cohorts], axis=0),
        means=profile + effects,
        is_measured=is_measured,
        residuals=np.vstack([cohort.residuals for cohort in cohorts]),
        degrees_of_freedom=np.sum([cohort.degrees_of_freedom for cohort in cohorts], axis=0),
        is_centered=anchor.is_centered,
    )
    return pooled, profiles - profile


def _rescale_cohort(cohort: CohortMoments, anchor: CohortMoments) -> CohortMoments:
    """Multiply `cohort` by the factor that equates its within-class variance with that of `anchor`."""
    shared = cohort.is_measured & anchor.is_measured & (cohort.variances > 0) & (anchor.variances > 0)
    if not shared.any():
        return cohort
    factor = float(np.sqrt(anchor.variances[shared].sum() / cohort.variances[shared].sum()))
    return replace(cohort, means=cohort.means * factor, residuals=cohort.residuals * factor)


def _fit_profile(profile: Floats, anchor: CohortMoments, shared: Mask) -> Floats:
    """Return the least-squares fit of (g,) `profile` by a linear function of the profile of `anchor`."""
    design = np.column_stack([np.ones(len(shared)), anchor.profile])
    return np.where(shared, design @ np.linalg.lstsq(design[shared], profile[shared])[0], profile)


def _estimate_class_effects(cohorts: Sequence[CohortMoments], anchor: CohortMoments) -> Floats:
    """Return (C, g) generalised least-squares class effects, with a random offset for each cohort and gene.

    Genes that the same cohorts measure share one solution. A class that none of those cohorts has gets the effect 0.
    """
    sizes = np.array(
        [1 / (1 / np.maximum(cohort.class_sizes, 1) + 1 / _MAX_EFFECTIVE_CLASS_SIZE) for cohort in cohorts]
    )
    sizes *= [cohort.class_sizes > 0 for cohort in cohorts]
    precisions = np.array(
        [np.diag(row) - np.outer(row, row) / (row.sum() + 1 / _COHORT_OFFSET_VARIANCE) for row in sizes]
    )
    deviations = [
        cohort.means - _fit_profile(cohort.profile, anchor, cohort.is_measured & anchor.is_measured)
        for cohort in cohorts
    ]
    is_measured = np.array([cohort.is_measured for cohort in cohorts])
    patterns, pattern_codes = np.unique(is_measured.T, axis=0, return_inverse=True)
    effects = np.zeros(anchor.means.shape)
    for code, pattern in enumerate(patterns):
        genes, has_class = np.flatnonzero(pattern_codes == code), sizes[pattern].any(axis=0)
        contrasts = (np.eye(len(has_class)) - divide_or_zero(has_class, has_class.sum())) * has_class[:, None]
        solution = contrasts @ np.linalg.pinv(precisions[pattern].sum(axis=0), hermitian=True)
        for index in np.flatnonzero(pattern).tolist():
            effects[:, genes] += solution @ precisions[index] @ deviations[index][:, genes]
    return effects


def _estimate_profile(cohort: CohortMoments, effects: Floats, anchor: CohortMoments) -> Floats:
    """Return the (g,) profile that `cohort` would have with all classes, standardised to that of `anchor`."""
    profile, target = (
        moments.profile - effects[moments.class_sizes > 0].mean(axis=0) for moments in (cohort, anchor)
    )
    if (shared := cohort.is_measured & anchor.is_measured).any():
        slope = divide_or_zero(target[shared].std(), profile[shared].std()) if not anchor.is_centered else 1.0
        profile = (profile - profile[shared].mean()) * slope + target[shared].mean()
    return np.where(cohort.is_measured & (cohort.is_centered == anchor.is_centered), profile, np.nan)
