"""Convert the portable form, the class profiles and the reference of format 2 to a `ClassModel` and its scorers."""

from dataclasses import replace
from typing import Any

import numpy as np

from tumortype.arrays import Floats, Ints, divide_or_zero
from tumortype.model.decision import Thresholds
from tumortype.model.scorers.base import Scorer
from tumortype.model.scorers.portable import PortableScorer, build_portable_thresholds
from tumortype.model.scorers.rescaled import RescaledScorer
from tumortype.model.scorers.similarity import SimilarityLimits
from tumortype.numerics.class_model.adaptation import PlatformOffset
from tumortype.numerics.class_model.model import ClassModel
from tumortype.numerics.class_model.normalization import normalize_samples
from tumortype.numerics.class_model.profile_match import select_background_genes
from tumortype.numerics.class_model.regression import get_regression

# Format 1 has no calibration. Held-out coefficients usually vary this many times as much as the moments predict.
_DEFAULT_DISPERSION = 3.0
_FORMAT_2_MARKER_COUNTS = (20, 60, 180, 540)


def migrate_cross_platform(
    document: dict[str, Any], arrays: dict[str, np.ndarray], direct_thresholds: Thresholds
) -> tuple[ClassModel, SimilarityLimits, list[Scorer]]:
    """Return the class model, the direct route's limits, and the rescaled and portable scorers that the file has."""
    model, scorers = _build_class_model(document, arrays), list[Scorer]()
    thresholds = build_portable_thresholds(direct_thresholds, document["coverage"])
    if portable := document.get("portable"):
        thresholds = replace(thresholds, cutoff=portable["threshold"])
        scorers.append(PortableScorer(thresholds=thresholds))
    if reference := document.get("reference"):
        scorer = RescaledScorer(
            thresholds=thresholds,
            offset=_build_offset(model, reference, arrays),
            sample_count=reference["samples"],
            is_labelled=reference["labelled"],
            is_validated=reference["supported"],
        )
        scorers.insert(0, scorer)
    limits = SimilarityLimits.accept_all(len(model.means))
    if similarity_record := document.get("resemblance"):
        # Only cosines were stored. Held-out residuals are about half as large again as those of training samples.
        space = get_regression(model, np.arange(len(model.profile))).similarity_space
        residual = (
            1.5 * float(np.mean(model.specific_variances[space.positions] / space.noise_stds**2)) + 1e-9
        )
        limits = SimilarityLimits(
            typical_similarities=arrays["profiles/typical"] / np.sqrt(residual),
            min_similarity=max(similarity_record["min_resemblance"], 0) ** 2,
            max_mixture_gain=similarity_record["max_gain"],
            max_residual=2 * residual,
        )
    return model, limits, scorers


def _build_class_model(document: dict[str, Any], arrays: dict[str, np.ndarray]) -> ClassModel:
    sizes = arrays["moments/sizes"].astype(np.intp)
    if portable := document.get("portable"):
        return ClassModel(
            gene_indices=arrays["portable/genes"],
            means=arrays["portable/profile"] + arrays["portable/effects"],
            variances=arrays["portable/within"],
            loadings=arrays["portable/loadings"],
            class_sizes=sizes,
            is_centered=not portable["knows_levels"],
            attenuation=portable["attenuation"],
            dispersion=portable["dispersion"],
        )
    means, variances = arrays["moments/class_means"], arrays["moments/within"]
    profile = means.mean(axis=0)
    is_centered = bool(abs(profile.mean()) <= profile.std() and profile.var() <= 3 * variances.mean())
    loadings = np.empty((0, len(profile)))
    return ClassModel(
        np.arange(len(profile)), means, variances, loadings, sizes, is_centered, 1.0, _DEFAULT_DISPERSION
    )


def _build_offset(
    model: ClassModel, reference: dict[str, Any], arrays: dict[str, np.ndarray]
) -> PlatformOffset:
    """Express a reference as gene offsets that keep the point at which its classes were equally probable."""
    instabilities = arrays.get("portable/instability", np.ones(len(model.profile)))
    positions, weights = _solve_format_2_discriminant(model, arrays["reference/genes"], instabilities)
    order = np.argsort(positions)
    regression = get_regression(model, positions[order])
    genes, mean_z_scores = regression.model, arrays["reference/typical"][order]
    # Both formats scaled each sample to the training variance, but format 2 used z-scores alone.
    is_added = reference["ratios"] and not model.is_centered
    variance = genes.total_variances.mean() + (
        genes.total_variances.mean() if is_added else genes.profile.var()
    )
    old_deviations = np.sqrt(variance) * mean_z_scores - genes.profile * (not is_added)
    values = normalize_samples(genes, mean_z_scores[None], np.array([reference["ratios"]]))[0][0]
    center = genes.profile if is_added else values.mean()
    deviations = center + (values - center) * mean_z_scores.std() - genes.profile

    centering = np.eye(len(genes.means)) - 1 / len(genes.means)
    logit_weights = centering @ arrays["reference/slopes"] @ weights[:, order]
    mean_logits = logit_weights @ old_deviations + centering @ arrays["reference/intercepts"]
    class_logits = logit_weights @ genes.effects.T
    mixture = np.linalg.lstsq(class_logits, mean_logits, rcond=1e-9)[0]
    precision = np.mean(regression.similarity_space.noise_stds**-2)
    return PlatformOffset(
        positions=positions[order],
        offsets=deviations - mixture @ genes.effects,
        gain=1.0,
        logit_slope=float(
            divide_or_zero(max(class_logits.trace(), 0), np.vdot(regression.weights, genes.effects))
        ),
        mean_deviations=deviations[select_background_genes(len(positions))],
        max_distance=float(2 * (1 - np.sqrt(1 - reference["max_unexplained"])) * genes.quantiles.var()),
        max_residual=float(arrays["reference/max_vouched"][1] * variance * precision),
    )


def _solve_format_2_discriminant(
    model: ClassModel, available: Ints, instabilities: Floats
) -> tuple[Ints, Floats]:
    """Return the (f,) positions and the (C, f) weights of the scores in which format 2 stored a reference."""
    stds = np.sqrt(model.variances[available])
    strengths = divide_or_zero(model.effects[:, available], stds + np.median(stds)) / np.sqrt(
        instabilities[available]
    )
    keys = np.vstack([-strengths, strengths]).astype(np.float32)
    ranks = np.argsort(np.argsort(keys, axis=1, kind="stable"), axis=1).min(axis=0)
    background = select_background_genes(len(available))
    used = np.r_[background, np.setdiff1d(np.flatnonzero(ranks < max(_FORMAT_2_MARKER_COUNTS)), background)]
    levels, weights = model.profile, np.zeros((len(model.means), len(used)))
    if model.is_centered:
        levels = (
            levels - np.linalg.lstsq(model.effects.T, levels - levels.mean(), rcond=1e-6)[0] @ model.effects
        )
    for marker_count in _FORMAT_2_MARKER_COUNTS:
        positions = available[used[is_marker := ranks[used] < marker_count]]
        markers = model.select_genes(positions)
        mean_variance = markers.variances.mean() + 1e-6 * markers.total_variances.mean() + 1e-30
        noise = markers.specific_variances + 3 * instabilities[positions] * (
            markers.variances + mean_variance
        )
        nuisance = [np.full(len(noise), np.sqrt(noise.mean())), levels[positions], np.sqrt(markers.variances)]
        factors = np.vstack([markers.loadings, 100 * np.array(nuisance)])
        scaled = factors / noise
        correction = (
            np.linalg.solve(np.eye(len(factors)) + scaled @ factors.T, scaled @ markers.effects.T).T @ scaled
        )
        discriminants = markers.effects / noise - correction
        weights[:, is_marker] += divide_or_zero(
            discriminants, np.vecdot(discriminants, markers.effects).mean()
        )
    return available[used], weights
