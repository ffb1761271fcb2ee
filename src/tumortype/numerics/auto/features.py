"""Each fold's screened genes, best first, as dense arrays that all candidates share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tumortype.arrays import CACHE_ELEMENTS, Floats, Ints, divide_or_zero, find_runs, split_range
from tumortype.numerics.batch.folds import Folds, pad_rows
from tumortype.numerics.batch.matrix import Matrix
from tumortype.numerics.batch.missing import get_sorted_medians
from tumortype.numerics.classifiers.calibration import compute_balanced_weights
from tumortype.numerics.screening.base import sort_top_genes
from tumortype.numerics.screening.top_genes import GeneSummary

# Candidates' losses matter to two or three digits, so float32 loses nothing and halves the time.
PRECISION: type[np.floating] = np.float32
# Held-out values are clipped to this magnitude, so that their products do not overflow.
_MAX_TEST_VALUE = 1e9
# This fraction of the median within-class SD is added to each gene's SD, so that nearly constant genes stay small.
# Chosen with `benchmarks.accuracy`.
_MODERATION = 0.25


class Scaling(NamedTuple):
    """Each gene's mean and SD (B, g) on the log scale, and the centre and inverse scale of its feature."""

    means: Floats
    deviations: Floats
    centers: Floats
    inverse_scales: Floats


@dataclass(frozen=True, eq=False)
class ScreenedFeatures:
    """g genes for each of B folds, centred on the mean of the class means and scaled by their within-class SD.

    Attributes
    ----------
    genes
        (B, g) columns of the matrix.
    weighted, test
        (B, n, g) and (B, T, g) the scaled values; 0 for a gene that is constant or filtered out. Training rows are
        multiplied by `root_weights`, so that their cross-products are class-balanced covariances.
    members
        (B, C, n) 1 for the rows of each class. Rows of no class are padding.
    root_weights
        (B, 1, n) square roots of weights that sum to 1 and give each class the same total.
    """

    genes: Ints
    weighted: Floats
    test: Floats
    members: Floats
    root_weights: Floats
    scaling: Scaling

    @classmethod
    def gather(
        cls, matrix: Matrix, folds: Folds, genes: Ints, summary: GeneSummary, *, n_references: int = 0
    ) -> ScreenedFeatures:
        """Copy and scale `genes` (B, g), with rows sorted by id so that input order is irrelevant.

        Each sample is normalised by the mean of the last `n_references` genes.
        """
        flat_indices = genes + matrix.n_genes * np.arange(len(genes))[:, None]
        means, deviations, centers, within = (
            statistic.take(flat_indices)
            for statistic in (summary.means, summary.deviations, summary.centers, summary.within)
        )
        inverse_scales = 1 / (within + _MODERATION * get_sorted_medians(np.sort(within, axis=1))[:, None])
        rows = pad_rows([matrix.order[train[matrix.order]] for train in folds.train])
        labels = np.where(rows >= 0, np.take_along_axis(folds.labels, rows, axis=1), -1)
        root_weights = np.sqrt(compute_balanced_weights(labels, folds.n_classes)).astype(PRECISION)
        table = _gather_scaled_rows(
            matrix, folds, genes, np.hstack([rows, folds.test]), scaling=(centers, inverse_scales)
        )
        if n_references:
            units = divide_or_zero(1.0, inverse_scales[:, -n_references:]) / n_references
            table -= (table[:, :, -n_references:] @ units[:, :, None] * inverse_scales[:, None]).astype(
                PRECISION
            )
        weighted, test = table[:, : rows.shape[1]], table[:, rows.shape[1] :]
        weighted *= root_weights[:, :, None]
        test.clip(-_MAX_TEST_VALUE, _MAX_TEST_VALUE, out=test)
        members = (labels[:, None] == np.arange(folds.n_classes)[:, None]).astype(PRECISION)
        offsets = matrix.offsets[genes]
        scaling = Scaling(means + offsets, deviations, centers + offsets, inverse_scales)
        return cls(genes, weighted, test, members, root_weights[:, None], scaling)


@dataclass(frozen=True, eq=False)
class LinearCandidates:
    """k linear candidates on the first s features: `coefficients` (B, k, C, s) and `intercepts` (B, k, C)."""

    coefficients: Floats
    intercepts: Floats

    def compute_scores(self, values: Floats) -> Floats:
        """Convert features (B, T, g) to scores (B, k, C, T)."""
        return self._multiply(values) + self.intercepts[..., None]

    def combine(self, fold: int, factors: Floats) -> Floats:
        """Return (C, s) the sum of one fold's coefficients, weighted by `factors` (k,)."""
        return np.tensordot(factors.astype(self.coefficients.dtype), self.coefficients[fold], 1)

    def _multiply(self, values: Floats) -> Floats:
        count, _, _, size = self.coefficients.shape
        flat = self.coefficients.reshape(count, -1, size) @ values[:, :, :size].mT
        return flat.reshape(*self.coefficients.shape[:3], values.shape[1])


def combine_coefficients(
    models: Sequence[LinearCandidates], fold: int, factors: Floats
) -> tuple[Floats, Floats]:
    """Return one fold's coefficients (C, g) and intercepts (C,), summed over all candidates with `factors`."""
    intercepts = np.concatenate([model.intercepts[fold] for model in models])
    coefficients = np.zeros((intercepts.shape[1], max(model.coefficients.shape[3] for model in models)))
    ends = np.cumsum([model.intercepts.shape[1] for model in models])
    for model, model_factors in zip(models, np.split(factors, ends[:-1]), strict=True):
        if model_factors.any():
            coefficients[:, : model.coefficients.shape[3]] += model.combine(fold, model_factors)
    return coefficients, factors @ intercepts


def select_top_genes(matrix: Matrix, summary: GeneSummary, count: int) -> Ints:
    """Return (B, count) genes by regularised t: every class's best, then every class's second best, and so on."""
    return sort_top_genes(
        summary.build_round_robin_keys(matrix.gene_ranks), min(count, matrix.n_genes), matrix.gene_ranks
    )


def build_panel_matrix(matrix: Matrix, panels: Ints) -> Matrix:
    """Return the counts of B `panels` (B, g) side by side, each normalised by its own sum."""
    assert matrix.raw is not None
    log_values = [
        matrix.preprocessing.transform.apply(matrix.raw.take(genes, axis=1).astype(float)) for genes in panels
    ]
    return Matrix.prepare(np.hstack(log_values), order=matrix.order)


@np.errstate(over="ignore")
def _gather_scaled_rows(
    matrix: Matrix, folds: Folds, genes: Ints, rows: Ints, *, scaling: tuple[Floats, Floats]
) -> Floats:
    """Return (B, R, g) each fold's scaled `genes` in its `rows` (B, R); 0 in the padding."""
    (centers, inverse_scales), fold_indices = scaling, np.arange(len(folds))
    # Each fold writes the rows that it does not use to one extra scratch row.
    table = np.empty((len(folds), rows.shape[1] + 1, genes.shape[1]), dtype=PRECISION)
    positions = np.full((matrix.n_samples + 1, len(folds)), -1)
    positions[rows, fold_indices[:, None]] = np.arange(rows.shape[1])
    is_used = np.sign(positions[:-1].max(axis=1) + 1)
    for run in (run for run in find_runs(is_used) if is_used[run.start]):
        for chunk in split_range(run.stop - run.start, CACHE_ELEMENTS // max(genes.size, matrix.n_genes)):
            # Random access to main memory takes twice as long as first copying the rows into the cache.
            values = matrix.values[run][chunk].copy().take(genes, axis=1)
            values -= centers
            values *= inverse_scales
            table[fold_indices, positions[run][chunk]] = values
    if matrix.missing_values is not None:
        for fold, incomplete in enumerate(matrix.mask_columns[genes] >= 0):
            block = matrix.get_block(folds[fold : fold + 1], genes[fold, incomplete])
            values = block.get_imputed_values(0)[rows[fold]] - centers[fold, incomplete]
            table[fold, :-1][:, incomplete] = values * inverse_scales[fold, incomplete]
    table[:, :-1][rows < 0] = 0
    return table[:, :-1]
