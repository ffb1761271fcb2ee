"""Compare samples with the classes: similarity, mixtures, tumour fraction and marker genes."""

from dataclasses import dataclass, fields, is_dataclass
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from tumortype.arrays import Floats, Ints, Mask, divide_or_zero
from tumortype.model.decision import Decision
from tumortype.numerics.class_model.profile_match import ProfileMatch
from tumortype.numerics.class_model.scoring import ClassScores, score_samples

if TYPE_CHECKING:
    from tumortype.model.state import ModelState

# A sample is similar to a class if its similarity is this fraction of a typical member's.
_MIN_SIMILARITY = 0.63
# However heterogeneous a class is, the check rejects at most this fraction of correctly called held-out samples.
_MAX_REJECTED_FRACTION = 0.25
# Held-out samples beyond this quantile count as mixed, or as far from all classes.
_OUTLIER_QUANTILE = 0.95
# Smaller shares of another class are ordinary in tumours. The noise of another platform raises the limit, to at most
# the second value.
_MAX_PURE_SHARE, _MAX_NOISY_SHARE = 0.25, 0.4
# A sample of another platform is unknown if it is similar to no class and all its marker levels are below this.
_UNKNOWN_MARKER_LEVEL = 0.2
# However poorly a platform reproduces the profile, it keeps this fraction of the class effects.
_MIN_FIDELITY = 0.5
# The numbers of classes and markers that fit in a sample's one-page report.
_SHOWN_CLASS_COUNT, _SHOWN_MARKER_COUNT = 3, 12


@dataclass(frozen=True, eq=False)
class SimilarityLimits:
    """The limits for samples of the training platform.

    Attributes
    ----------
    typical_similarities, min_similarity
        (C,) the mean similarity of each class's held-out members, and the fraction of it that a similar sample has.
    max_mixture_gain
        Beyond this gain of `ClassScores.fit_mixtures`, a sample is a mixture. None if no sample is.
    max_residual
        Beyond this, a sample is far from all classes and mixtures.
    """

    typical_similarities: Floats
    min_similarity: float
    max_mixture_gain: float | None
    max_residual: float

    @classmethod
    def fit(cls, similarities: Floats, mixture_gains: Floats, residuals: Floats, labels: Ints) -> Self:
        """Fit to (M, C) `similarities` and (M,) gains of correct held-out calls, and to all held-out `residuals`."""
        class_count = similarities.shape[1]
        label_similarities = similarities[np.arange(len(labels)), labels]
        # The mean over all classes counts as one more member of each.
        sums = np.bincount(labels, label_similarities, class_count) + label_similarities.mean()
        typical_similarities = np.maximum(sums / (np.bincount(labels, minlength=class_count) + 1), 0.01)
        ratios = label_similarities / typical_similarities[labels]
        min_similarity = min(_MIN_SIMILARITY, float(np.quantile(ratios, _MAX_REJECTED_FRACTION)))
        return cls(
            typical_similarities=typical_similarities,
            min_similarity=min_similarity,
            # Dissimilar samples are not confident in any case, and would only raise the limit.
            max_mixture_gain=float(np.quantile(mixture_gains[ratios >= min_similarity], _OUTLIER_QUANTILE)),
            max_residual=float(np.quantile(residuals, _OUTLIER_QUANTILE, method="higher")),
        )

    @classmethod
    def accept_all(cls, class_count: int) -> Self:
        """Return limits that every sample passes."""
        return cls(np.ones(class_count), -2.0, None, 0.0)

    def find_unknown_samples(self, scores: ClassScores) -> Mask:
        """Return the (n,) mask of samples that are similar to no class, and do not only lie between the classes."""
        is_similar = scores.similarities / self.typical_similarities >= self.min_similarity
        return ~is_similar.any(axis=1) & (scores.residuals > self.max_residual)

    def compare_scores(self, scores: ClassScores, called: Ints, is_normal: Mask) -> ClassComparison:
        """Compare samples of the training platform with the classes."""
        similarities, partners = (
            scores.similarities / self.typical_similarities,
            scores.find_runners_up(called),
        )
        shares, gains = scores.fit_mixtures(called, partners)
        # In fewer genes than the limit was fitted on, chance gains are larger: hence the likelihood-ratio bound.
        chance_gain = NormalDist().inv_cdf(_OUTLIER_QUANTILE) ** 2 / len(
            scores.regression.similarity_space.positions
        )
        is_mixed = self.max_mixture_gain is not None and (
            (gains > max(self.max_mixture_gain, chance_gain))
            | (_mark_normal_calls_with_tumor_partner(called, partners, is_normal) & (gains > 0))
        )
        return ClassComparison(
            similarities=similarities,
            is_similar=similarities >= self.min_similarity,
            is_unknown=self.find_unknown_samples(scores),
            partners=np.where(is_mixed, partners, -1),
            partner_shares=shares,
        )


@dataclass(frozen=True, eq=False)
class ClassComparison:
    """A route's assessment of n samples. The arrays are those of `SimilarityReport`."""

    similarities: Floats
    is_similar: Mask
    is_unknown: Mask
    partners: Ints
    partner_shares: Floats

    @classmethod
    def from_other_platform(
        cls, scores: ClassScores, match: ProfileMatch, called: Ints, is_normal: Mask
    ) -> Self:
        """Compare by marker levels and coefficients: distances depend on noise that no held-out sample shows."""
        # A platform that reproduces the profile poorly also shrinks the class effects.
        fidelities = np.clip(
            divide_or_zero(match.correlations, match.expected_correlations), _MIN_FIDELITY, 1
        )
        # One standard error is allowed for.
        is_similar = (
            scores.marker_levels + scores.marker_level_errors >= _MIN_SIMILARITY * fidelities[:, None]
        )
        is_unknown = ~(is_similar | (scores.marker_levels >= _UNKNOWN_MARKER_LEVEL)).any(axis=1)
        # With two classes, a level of 0 is only the boundary between them.
        is_unknown &= is_similar.shape[1] > 2
        partners = scores.find_runners_up(called)
        called_shares, shares = scores.shares[np.arange(len(called)), [called, partners]]
        is_mixed = shares > np.clip(2 * scores.regression.share_std, _MAX_PURE_SHARE, _MAX_NOISY_SHARE)
        is_mixed |= _mark_normal_calls_with_tumor_partner(called, partners, is_normal) & (
            shares > _MAX_PURE_SHARE
        )
        relative_shares = divide_or_zero(shares, called_shares + shares)
        return cls(
            scores.marker_levels, is_similar, is_unknown, np.where(is_mixed, partners, -1), relative_shares
        )

    def supports_calls(self, called: Ints) -> Mask:
        """Return the (n,) mask of the samples that are similar to their `called` class and no mixture."""
        return self.is_similar[np.arange(len(called)), called] & (self.partners < 0)


def _mark_normal_calls_with_tumor_partner(called: Ints, partners: Ints, is_normal: Mask) -> Mask:
    """A missed tumour costs more than a false flag on normal tissue, so its share need not be significant."""
    return is_normal[called] & ~is_normal[partners]


@dataclass(frozen=True, eq=False)
class SimilarityReport:
    """How n samples compare with the classes.

    Attributes
    ----------
    similarities, is_similar
        (n, C) the similarity to each class, where a typical member has 1, and whether that is sufficient.
    is_unknown, supports_call
        (n,) whether the sample is unlike all classes, and whether it is similar to its called class and no mixture.
    coefficients
        (n, C) the regression coefficients, which a platform or a low purity shrinks.
    shares
        (n, C) each class's share of the sample.
    partners, partner_shares
        (n,) the other class of a mixture, or -1, and its share of the two classes.
    tumor_fractions
        (n,) the share of the classes that are not normal tissue; NaN if the model has no normal class.
    separations
        (n,) the distance between the two most probable classes in the sample's genes, in SDs on another platform.
    matches_reference
        (n,) whether the sample is typical of a reference whose labels confirm its tissue and the sign of its values.
    marker_classes, marker_genes
        (n, s) the most probable classes, and (n, k) indices into the model's genes, k / s for each class, or -1.
    marker_values, marker_means, marker_stds
        (n, k) the sample's log2 values on the training scale, and (n, k, s) the means and SDs of those classes.
    """

    similarities: Floats
    is_similar: Mask
    is_unknown: Mask
    supports_call: Mask
    coefficients: Floats
    shares: Floats
    partners: Ints
    partner_shares: Floats
    tumor_fractions: Floats
    separations: Floats
    matches_reference: Mask
    marker_classes: Ints
    marker_genes: Ints
    marker_values: Floats
    marker_means: Floats
    marker_stds: Floats
    profile_match: ProfileMatch

    @classmethod
    def allocate(cls, count: int, class_count: int) -> Self:
        """Return the report of `count` samples without any value, which causes no quality flag."""
        shown_count = min(_SHOWN_CLASS_COUNT, class_count)
        return cls(
            similarities=np.full((count, class_count), np.nan),
            is_similar=np.ones((count, class_count), dtype=bool),
            is_unknown=np.zeros(count, dtype=bool),
            supports_call=np.ones(count, dtype=bool),
            coefficients=np.full((count, class_count), np.nan),
            shares=np.full((count, class_count), np.nan),
            partners=np.full(count, -1),
            partner_shares=np.zeros(count),
            tumor_fractions=np.full(count, np.nan),
            separations=np.zeros(count),
            matches_reference=np.zeros(count, dtype=bool),
            marker_classes=np.tile(np.arange(shown_count), (count, 1)),
            marker_genes=np.full((count, _SHOWN_MARKER_COUNT), -1),
            marker_values=np.full((count, _SHOWN_MARKER_COUNT), np.nan),
            marker_means=np.zeros((count, _SHOWN_MARKER_COUNT, shown_count)),
            marker_stds=np.zeros((count, _SHOWN_MARKER_COUNT, shown_count)),
            profile_match=ProfileMatch.allocate(count),
        )

    @classmethod
    def from_scores(
        cls,
        state: ModelState,
        scores: ClassScores,
        comparison: ClassComparison,
        ranks: Ints,
        match: ProfileMatch,
    ) -> Self:
        """Build the report of `scores`, whose classes by decreasing probability are `ranks` (n, C)."""
        model, rows, called = scores.regression.model, np.arange(len(ranks)), ranks[:, 0]
        classes = ranks[:, :_SHOWN_CLASS_COUNT]
        markers = scores.regression.specific_markers[classes, : _SHOWN_MARKER_COUNT // classes.shape[1]]
        markers = markers.reshape(len(rows), -1)
        # Samples vary more on another platform, by the factor that the sample itself shows.
        stds = np.sqrt(model.variances[markers] * scores.noise_ratios[:, None])
        return cls(
            similarities=comparison.similarities,
            is_similar=comparison.is_similar,
            is_unknown=comparison.is_unknown,
            supports_call=comparison.supports_calls(called),
            coefficients=scores.coefficients,
            shares=scores.shares,
            partners=comparison.partners,
            partner_shares=comparison.partner_shares,
            tumor_fractions=scores.shares @ ~state.is_normal
            if state.is_normal.any()
            else np.full(len(rows), np.nan),
            separations=scores.regression.separations[called, ranks[:, 1]],
            matches_reference=np.zeros(len(rows), dtype=bool),
            marker_classes=classes,
            marker_genes=np.where(markers < 0, -1, model.gene_indices[markers]),
            marker_values=model.profile[markers] + np.take_along_axis(scores.deviations, markers, axis=1),
            marker_means=model.means[classes[:, None], markers[..., None]],
            marker_stds=np.repeat(stds[..., None], classes.shape[1], axis=2),
            profile_match=match,
        )


def assign_rows(target: Any, rows: Ints, source: Any) -> None:
    """Copy `source`, an array or a dataclass of arrays, into these `rows` of `target`."""
    if not is_dataclass(target):
        target[rows] = source
        return
    for field in fields(target):
        assign_rows(getattr(target, field.name), rows, getattr(source, field.name))


def compare_with_classes(
    state: ModelState, limits: SimilarityLimits, log_values: Floats, decision: Decision
) -> SimilarityReport:
    """Compare (n, g) `log_values`, which are on the training scale and in the genes of the class model."""
    report = SimilarityReport.allocate(len(log_values), len(state.classes))
    for scores in score_samples(state.class_model, log_values, normalize=False):
        ranks, match = decision.ranks[scores.row_indices], ProfileMatch.from_scores(scores)
        comparison = limits.compare_scores(scores, ranks[:, 0], state.is_normal)
        chunk_report = SimilarityReport.from_scores(state, scores, comparison, ranks, match)
        assign_rows(report, scores.row_indices, chunk_report)
    return report


def find_unknown_samples(state: ModelState, limits: SimilarityLimits, log_values: Floats) -> Mask:
    """Return the (n,) mask of samples that are unlike all classes. See `compare_with_classes`."""
    is_unknown = np.zeros(len(log_values), dtype=bool)
    for scores in score_samples(state.class_model, log_values, normalize=False):
        is_unknown[scores.row_indices] = limits.find_unknown_samples(scores)
    return is_unknown
