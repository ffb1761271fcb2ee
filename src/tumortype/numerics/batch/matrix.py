"""The single working copy of the data, which all folds share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

import numpy as np

from tumortype.arrays import CACHE_ELEMENTS, Floats, Ints, Mask, divide_or_zero, split_range
from tumortype.cohort.encoding import argsort_ids
from tumortype.cohort.gene_ids import find_genes
from tumortype.errors import InputError
from tumortype.numerics.batch.absence import DetectionProfile, compute_absence_levels
from tumortype.numerics.batch.block import GeneBlock, Imputation
from tumortype.numerics.batch.folds import Folds
from tumortype.numerics.batch.missing import MissingValues, compute_column_medians
from tumortype.numerics.batch.threads import limit_blas_threads
from tumortype.scales.definitions import Transform

# Sums of squares, and products of them, must stay finite.
_MAX_VALUE = 1e60
# Their inverses must stay finite too, so a gene with less variation is treated as constant.
MIN_STD = 1e-60
# A copy of a smaller matrix is negligible beside the memory of the interpreter and its libraries.
_MIN_ELEMENTS_TO_ALIAS = 2**23


@dataclass(frozen=True)
class Preprocessing:
    """The log transform, the gene filters and the imputation rule.

    A gene is kept if it exceeds `min_level` in `min_samples` training samples and is missing in at most
    `max_missing`. Both are counts if integers, and fractions if floats. With `detect_absence_markers`, a gene
    that is missing in one class and present in another is imputed with a low level instead of its median.
    `excluded` genes are never used, and `required` genes are in every panel.
    """

    transform: Transform = field(default_factory=Transform)
    min_level: float | None = None
    min_samples: int | float = 1
    max_missing: int | float | None = None
    detect_absence_markers: bool = False
    required: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    # False for a method that centres each gene itself, and so can read large log-scale input without a copy.
    needs_centering: bool = True

    @property
    def has_filters(self) -> bool:
        return self.min_level is not None or self.max_missing is not None or bool(self.excluded)


@dataclass(frozen=True, eq=False)
class Matrix:
    """Log values of N samples x p genes.

    Attributes
    ----------
    values
        (N, p) log values minus `offsets`; 0 where missing. The offsets only reduce rounding error: no fitted result
        depends on them.
    raw
        (N, p) the input values. Kept only for counts and for the level filter.
    order
        (N,) the rows by sorted sample id, the order in which inner folds are drawn.
    groups
        (N,) codes of the groups that inner folds do not split.
    cohorts
        (N,) codes of the cohorts, where the rows come from several platforms.
    required, excluded
        The columns of the genes that `preprocessing` names.
    """

    values: Floats
    offsets: Floats
    missing_values: MissingValues | None
    preprocessing: Preprocessing
    raw: Floats | None
    order: Ints
    groups: Ints | None
    gene_ids: Sequence[str] | None
    detection: DetectionProfile | None = None
    cohorts: Ints | None = None
    required: Ints = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    excluded: Ints = field(default_factory=lambda: np.empty(0, dtype=np.intp))

    @classmethod
    def prepare(
        cls,
        raw: Floats,
        preprocessing: Preprocessing | None = None,
        *,
        order: Ints | None = None,
        groups: Ints | None = None,
        gene_ids: Sequence[str] | None = None,
    ) -> Matrix:
        """Transform and centre `raw` (N, p), and index its missing values."""
        preprocessing = preprocessing or Preprocessing()
        offsets: Floats
        incomplete: Ints
        with limit_blas_threads(CACHE_ELEMENTS):
            if not preprocessing.needs_centering and _can_alias(raw, preprocessing.transform):
                values, offsets, incomplete = raw, np.zeros(raw.shape[1]), np.empty(0, dtype=np.intp)
            else:
                values, offsets, incomplete = _log_and_center(raw, preprocessing.transform)
        missing_values = MissingValues.find(values, incomplete) if len(incomplete) else None
        detection = (
            DetectionProfile.from_values(values, offsets)
            if missing_values is not None and preprocessing.detect_absence_markers
            else None
        )
        if missing_values is not None:
            medians = np.zeros(len(offsets))
            medians[incomplete] = compute_column_medians(values, incomplete)
            offsets += medians
            for row in values:
                np.nan_to_num(np.subtract(row, medians, out=row), copy=False)
        needs_raw = preprocessing.transform.scale == "counts" or preprocessing.min_level is not None
        order = np.arange(len(values)) if order is None else order
        required, excluded = _find_gene_columns(
            preprocessing, range(len(offsets)) if gene_ids is None else gene_ids
        )
        return cls(
            values,
            offsets,
            missing_values,
            preprocessing,
            raw if needs_raw else None,
            order,
            groups,
            gene_ids,
            detection,
            required=required,
            excluded=excluded,
        )

    def __getstate__(self) -> dict[str, object]:
        # Workers need only the ranks of the ids, and an integer array pickles much faster than strings.
        return vars(self) | {"gene_ids": None, "gene_ranks": self.gene_ranks}

    @property
    def n_samples(self) -> int:
        return self.values.shape[0]

    @property
    def n_genes(self) -> int:
        return self.values.shape[1]

    @cached_property
    def gene_ranks(self) -> Ints:
        """(p,) each gene's rank among the sorted ids, which breaks ties."""
        if self.gene_ids is None:
            return np.arange(self.n_genes)
        ranks = np.empty(self.n_genes, dtype=np.intp)
        ranks[argsort_ids(self.gene_ids)] = np.arange(self.n_genes)
        return ranks

    @cached_property
    def mask_columns(self) -> Ints:
        """(p,) each gene's column in the mask of `missing_values`, or -1 if it is complete."""
        columns = np.full(self.n_genes, -1)
        if self.missing_values is not None:
            columns[self.missing_values.genes] = np.arange(len(self.missing_values.genes))
        return columns

    @cached_property
    def means(self) -> Floats:
        """(p,) means of `values`, with missing values at their gene's median."""
        return np.full(self.n_samples, 1 / self.n_samples) @ self.values

    @cached_property
    def squares(self) -> Floats:
        """(p,) sums of squared `values`."""
        return np.einsum("ij,ij->j", self.values, self.values)

    @cached_property
    def quantized(self) -> tuple[Ints, Floats, Floats]:
        """`values` as 256 levels (N, p), with `minimum` and `scale`: floor((value - minimum) * scale)."""
        levels = np.empty(self.values.shape, dtype=np.uint8)
        minimum = self.values.min(axis=0)
        value_range = self.values.max(axis=0) - minimum
        scale = divide_or_zero(255.0 * (value_range > MIN_STD / self.n_samples), value_range)
        for rows in split_range(self.n_samples, CACHE_ELEMENTS // self.n_genes):
            levels[rows] = (self.values[rows] - minimum) * scale
        return levels, minimum, scale

    def get_blocks(self, folds: Folds, genes: Ints | None = None) -> list[GeneBlock]:
        """Return `genes` (ascending; all by default) in cache-sized blocks."""
        width = max(512, min(CACHE_ELEMENTS // len(folds), 16 * CACHE_ELEMENTS // self.n_samples))
        if genes is None:
            return [self.get_block(folds, chunk) for chunk in split_range(self.n_genes, width)]
        return (
            [self.get_block(folds, genes[chunk]) for chunk in split_range(len(genes), width)]
            if len(genes)
            else []
        )

    def get_block(self, folds: Folds, genes: slice | Ints) -> GeneBlock:
        """Return `genes` with each fold's imputation."""
        indices: Ints
        if isinstance(genes, slice):
            values, indices = self.values[:, genes], np.arange(*genes.indices(self.n_genes))
        else:
            values, indices = self.values.take(genes, axis=1), genes
        if self.missing_values is not None:
            columns = self.mask_columns[indices]
            incomplete = np.flatnonzero(columns >= 0)
            if len(incomplete):
                columns = columns[incomplete]
                levels = self._compute_fold_imputations(self.missing_values, folds, columns)[0]
                return GeneBlock(
                    folds,
                    indices,
                    values,
                    Imputation(incomplete, self.missing_values.mask[:, columns], levels),
                )
        return GeneBlock(folds, indices, values, None)

    def compute_imputed_values(self, full_fold: Folds, genes: Ints) -> tuple[Floats, Mask]:
        """Return (g,) the imputed values of `genes` in a fit to all samples, and which are absence markers."""
        levels, is_marker = compute_column_medians(self.values, genes), np.zeros(len(genes), dtype=bool)
        if self.missing_values is not None and (incomplete := self.mask_columns[genes] >= 0).any():
            columns = self.mask_columns[genes[incomplete]]
            (levels[incomplete],), (is_marker[incomplete],) = self._compute_fold_imputations(
                self.missing_values, full_fold, columns
            )
        return levels + self.offsets[genes], is_marker

    def _compute_fold_imputations(
        self, missing_values: MissingValues, folds: Folds, columns: Ints
    ) -> tuple[Floats, Mask]:
        levels = missing_values.compute_fold_medians(self.values, folds, columns)
        if self.detection is None:
            return levels, np.zeros(levels.shape, dtype=bool)
        log_levels = levels + self.offsets[missing_values.genes[columns]]
        is_marker = self.detection.find_absence_markers(folds, missing_values.mask[:, columns], log_levels)
        for fold in np.flatnonzero(is_marker.any(axis=1)):
            levels[fold, is_marker[fold]] = compute_absence_levels(
                self.values, missing_values, folds.train[fold], columns[is_marker[fold]]
            )
        return levels, is_marker

    def apply_filters(self, block: GeneBlock) -> Mask | None:
        """Return (B, g) whether each gene passes each fold's filters, or None if no filter is set."""
        preprocessing, folds = self.preprocessing, block.folds
        if not preprocessing.has_filters:
            return None
        kept = np.tile(~np.isin(block.genes, self.excluded), (len(folds), 1))
        if preprocessing.min_level is not None and self.raw is not None:
            counts_above = folds.weights @ (self.raw[:, block.genes] > preprocessing.min_level)
            kept &= counts_above >= _to_sample_count(preprocessing.min_samples, folds) - 1e-9
        if preprocessing.max_missing is not None and block.imputation is not None:
            missing = folds.weights @ block.imputation.mask
            kept[:, block.imputation.columns] &= (
                missing <= _to_sample_count(preprocessing.max_missing, folds) + 1e-9
            )
        return kept


def _find_gene_columns(preprocessing: Preprocessing, gene_ids: Iterable[object]) -> tuple[Ints, Ints]:
    """Return the columns of the required genes, which must all exist, and of the excluded genes that exist."""
    if not (specified := [*preprocessing.required, *preprocessing.excluded]):
        return np.empty(0, dtype=np.intp), np.empty(0, dtype=np.intp)
    ids = list(map(str, gene_ids))
    required, excluded = (
        find_genes(gene_list, ids) if gene_list else np.empty(0, dtype=np.intp)
        for gene_list in (preprocessing.required, preprocessing.excluded)
    )
    unknown = list(compress(preprocessing.required, required < 0))
    # An exclusion list may be reused across studies, so it is an error only if it matches no gene.
    unknown += preprocessing.excluded if (excluded < 0).all() else ()
    if unknown:
        raise InputError("specified_genes_not_found", genes=unknown, available_genes=ids)
    if conflicting := list(compress(specified, np.isin(required, excluded))):
        raise InputError("genes_required_and_excluded", genes=conflicting)
    return required, excluded[excluded >= 0]


def _to_sample_count(limit: int | float, folds: Folds) -> Floats | float:
    return limit * folds.sizes[:, None] if isinstance(limit, float) else limit


def _can_alias(raw: Floats, transform: Transform) -> bool:
    """Return True if `raw` is large, and can serve as `Matrix.values`: contiguous, finite and already transformed."""
    if raw.size < _MIN_ELEMENTS_TO_ALIAS or raw.dtype != float or not raw.flags.c_contiguous:
        return False
    return np.shares_memory(transform.apply(raw[:1]), raw[:1]) and bool(np.vdot(raw, raw) < _MAX_VALUE**2)


def _log_and_center(raw: Floats, transform: Transform) -> tuple[Floats, Floats, Ints]:
    """Return the log values minus offsets, the offsets, and the genes with missing values, in one pass."""
    count = len(raw)
    # The median of three samples is robust to one extreme sample, and is exact for constant genes.
    first, second, third = transform.apply(np.array(raw[[0, count // 2, -1]], dtype=float))
    offsets = np.fmax(np.fmin(first, second), np.fmin(np.fmax(first, second), third))
    offsets[~np.isfinite(offsets)] = 0
    values = np.empty(raw.shape)
    incomplete = np.zeros(raw.shape[1], dtype=bool)
    min_row_count = 1 if raw.flags.c_contiguous else 32
    for chunk in split_range(count, max(min_row_count, CACHE_ELEMENTS // raw.shape[1])):
        rows = values[chunk]
        raw_rows = raw[chunk]
        if raw_rows.dtype != float or not raw_rows.flags.c_contiguous:
            rows[:], raw_rows = raw_rows, rows
        np.subtract(transform.apply(raw_rows), offsets, out=rows)
        if not np.vdot(rows, rows) < _MAX_VALUE**2:
            if (np.abs(rows) > _MAX_VALUE).any():
                raise InputError("matrix_not_finite", limit=_MAX_VALUE)
            incomplete |= np.isnan(rows).any(axis=0)
    return values, offsets, np.flatnonzero(incomplete)
