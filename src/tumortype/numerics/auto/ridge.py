"""Ridge candidates on nested gene sets: regression of class indicators, and shrinkage LDA."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import get_lapack_funcs

from tumortype.arrays import Floats, divide_or_zero
from tumortype.numerics.auto.features import LinearCandidates, ScreenedFeatures

# A Krylov basis has this many blocks, of at least this width. On 44 classes of TCGA, three times as many blocks
# changed the balanced error by under 0.1 points.
_KRYLOV_BLOCK_COUNT = 4
_MIN_BLOCK_WIDTH = 48
# An exact solution is as fast unless samples and genes both outnumber the basis vectors by this factor.
_MIN_KRYLOV_REDUCTION = 4


@dataclass(frozen=True, eq=False)
class RidgeCandidates(LinearCandidates):
    """L regressions, followed by L discriminants whose coefficients are `woodbury` (B, L, C, C) times theirs."""

    woodbury: Floats

    def combine(self, fold: int, factors: Floats) -> Floats:
        regression_factors, discriminant_factors = factors.reshape(2, -1, 1, 1)
        mixing = (
            regression_factors * np.eye(self.woodbury.shape[2]) + discriminant_factors * self.woodbury[fold]
        )
        return np.hstack(mixing.astype(self.coefficients.dtype)) @ np.vstack(self.coefficients[fold])

    def _multiply(self, values: Floats) -> Floats:
        regressions = super()._multiply(values)
        return np.concatenate([regressions, self.woodbury @ regressions], axis=1)


def fit_ridges(
    features: ScreenedFeatures, sizes: Sequence[int], levels: Sequence[float]
) -> list[LinearCandidates]:
    """Fit the regression and the discriminant for each of the ascending gene set `sizes` and each of `levels`.

    With M the class means and S the class-balanced total covariance, the regression's coefficients are
    M (S + ridge)^-1. The discriminant's are M (S_W + ridge)^-1, which is the hybrid method at lam 0; they follow
    from the first by Woodbury's identity. The ridge is the level times trace(S) / n.
    """
    weighted, (_, n_classes, row_count) = features.weighted, features.members.shape
    class_counts = features.members.any(axis=2).sum(axis=1, dtype=weighted.dtype)[:, None, None]
    targets = features.members * features.root_weights * class_counts
    fractions = np.array(levels) / features.members.sum(axis=(1, 2))[:, None]
    block_width = max(n_classes - 1, _MIN_BLOCK_WIDTH)
    max_exact_size = _MIN_KRYLOV_REDUCTION * _KRYLOV_BLOCK_COUNT * block_width
    exact_sizes = [size for size in sizes if min(size, row_count) <= max_exact_size]
    solutions = [
        _solve_exactly(weighted[:, :, :size], products, targets, fractions)
        for size, products in zip(exact_sizes, _iter_cross_products(weighted, exact_sizes), strict=True)
    ] + [
        _solve_in_krylov_basis(weighted[:, :, :size], targets, fractions, block_width=block_width)
        for size in sizes[len(exact_sizes) :]
    ]
    models: list[LinearCandidates] = []
    for coefficients, mean_scores in solutions:
        woodbury = np.linalg.inv(np.eye(n_classes) - mean_scores / class_counts[:, None]).astype(
            weighted.dtype
        )
        intercepts = -np.vecdot(woodbury, mean_scores.mT) / 2
        intercepts = np.concatenate([np.zeros_like(intercepts), intercepts], axis=1)
        models.append(RidgeCandidates(coefficients, intercepts, woodbury))
    return models


def _iter_cross_products(weighted: Floats, sizes: Sequence[int]) -> Iterator[Floats]:
    """Yield the cross-products of genes or of samples, whichever are fewer, reusing those of smaller `sizes`."""
    if primal_sizes := [size for size in sizes if size <= weighted.shape[1]]:
        columns = weighted[:, :, : primal_sizes[-1]]
        covariances = columns.mT @ columns
        yield from (covariances[:, :size, :size] for size in primal_sizes)
    gram, start = np.zeros((), dtype=weighted.dtype), 0
    for size in sizes[len(primal_sizes) :]:
        columns, start = weighted[:, :, start:size], size
        gram = gram + columns @ columns.mT
        yield gram


def _solve_exactly(
    genes: Floats, products: Floats, targets: Floats, fractions: Floats
) -> tuple[Floats, Floats]:
    """Return the coefficients (B, L, C, s) on `genes` (B, n, s), and the class means' scores (B, L, C, C)."""
    traces = np.trace(products, axis1=1, axis2=2)
    if genes.shape[2] <= genes.shape[1]:
        means = targets @ genes
        coefficients = _solve_shifted(products, means, fractions, traces=traces)
        return coefficients, coefficients @ means.mT[:, None]
    duals = _solve_shifted(products, targets, fractions, traces=traces)
    return _expand(duals, genes), duals @ (products @ targets.mT)[:, None]


def _solve_in_krylov_basis(
    genes: Floats, targets: Floats, fractions: Floats, *, block_width: int
) -> tuple[Floats, Floats]:
    """Return the same as `_solve_exactly`, restricted to the block Krylov subspace of S and the class means.

    That subspace does not depend on the ridge, so one basis serves all levels, and S is never formed. The result
    equals that of block conjugate gradients after `_KRYLOV_BLOCK_COUNT` iterations.
    """
    fold_count, row_count, size = genes.shape
    basis = np.empty((fold_count, _KRYLOV_BLOCK_COUNT * block_width, size), dtype=genes.dtype)
    scores = np.empty((*basis.shape[:2], row_count), dtype=genes.dtype)
    # The class means sum to 0, so the last is redundant. With few classes, samples fill the block, so that the
    # subspace still captures the leading principal components.
    means = targets[:, :-1] @ genes
    block = np.concatenate([means, genes[:, : block_width - means.shape[1]]], axis=1)
    for start in range(0, basis.shape[1], block_width):
        rows, previous = slice(start, start + block_width), basis[:, :start]
        if start:
            block = scores[:, start - block_width : start] @ genes
        for _ in range(2):  # The second pass removes the rounding error of the first.
            block = _orthonormalize_rows(block - block @ previous.mT @ previous)
        basis[:, rows], scores[:, rows] = block, block @ genes.mT
    means, traces = targets @ scores.mT, np.vecdot(genes, genes).sum(axis=1)
    coefficients = _solve_shifted(scores @ scores.mT, means, fractions, traces=traces)
    return _expand(coefficients, basis), coefficients @ means.mT[:, None]


def _orthonormalize_rows(block: Floats) -> Floats:
    """Return (B, w, s) orthonormal rows with the span of `block`, and rows of 0 where its rank is lower."""
    rows = block.astype(float)
    variances, vectors = np.linalg.eigh(rows @ rows.mT)
    variances *= variances > 1e-12 * variances[:, -1:]
    return divide_or_zero(vectors, np.sqrt(variances[:, None])).mT.astype(block.dtype) @ block


def _solve_shifted(products: Floats, targets: Floats, fractions: Floats, *, traces: Floats) -> Floats:
    """Return (B, L, C, m) `targets` (B, C, m) times the inverse of `products` plus `fractions` (B, L) of `traces`."""
    solutions = np.empty((*fractions.shape, *targets.shape[1:]), dtype=targets.dtype)
    solve = get_lapack_funcs("posv", (products,))
    ridges = fractions * np.where(traces > 0, traces, 1)[:, None]
    system = np.empty(products.shape[1:], dtype=products.dtype)
    diagonal = np.einsum("ii->i", system)
    for fold, level in np.ndindex(ridges.shape):
        system[:] = products[fold]
        diagonal += ridges[fold, level, None]
        solutions[fold, level] = solve(system.T, targets[fold].T, lower=True, overwrite_a=True)[1].T
    return solutions


def _expand(coefficients: Floats, basis: Floats) -> Floats:
    """Convert `coefficients` (B, L, C, m) on the rows of `basis` (B, m, s) to coefficients on genes."""
    return (coefficients.reshape(len(basis), -1, basis.shape[1]) @ basis).reshape(*coefficients.shape[:3], -1)
