"""New samples, with their genes aligned to a model's."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from tumortype.arrays import Floats, Ints, Mask, take_submatrix
from tumortype.model.chunks import split_rows
from tumortype.scales.definitions import CPM_PRIOR, Transform

if TYPE_CHECKING:
    from tumortype.model.state import ModelState

# Infinite values are clipped to this, so that no sum overflows.
MAX_VALUE = 1e30


@dataclass(frozen=True, eq=False)
class AlignedSamples:
    """A selection of n rows of an input matrix. The matrix is shared and never modified.

    Attributes
    ----------
    matrix, input_gene_ids
        (N, p) all input values in their own units, and the (p,) ids of their columns.
    columns
        (G,) the column of each model gene, or -1.
    declared_scale
        The scale that the user or the file states, if any.
    rows
        (n,) the selected rows of `matrix`.
    measures
        The quality measures of those rows, indexed by sample id. See `measure_samples`.
    """

    state: ModelState
    matrix: np.ndarray
    input_gene_ids: pd.Index
    columns: Ints
    declared_scale: str | None
    rows: Ints
    measures: pd.DataFrame

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def sample_ids(self) -> pd.Index:
        return self.measures.index

    @property
    def transform(self) -> Transform:
        """The declared scale's transform, by default the training one."""
        trained = self.state.fitted.transform
        return trained if self.declared_scale in (None, trained.scale) else Transform(self.declared_scale)

    @property
    def has_training_scale(self) -> bool:
        """False if another scale was declared."""
        return self.transform == self.state.fitted.transform

    @property
    def is_converted_to_counts(self) -> bool:
        """Whether values of another scale are normalised as the model's counts were."""
        return self.state.fitted.transform.scale == "counts" and self.declared_scale in ("tpm", "log")

    @property
    def effective_transform(self) -> Transform:
        """What the direct route applies after `convert_to_counts`."""
        return Transform("counts") if self.is_converted_to_counts else self.transform

    def take(self, indices: Ints | slice) -> Self:
        """Select some of the samples."""
        return replace(self, rows=self.rows[indices], measures=self.measures.iloc[indices])

    def split_chunks(self, width: int) -> Iterator[Self]:
        """Yield consecutive selections that are small enough to copy `width` columns of."""
        return map(self.take, split_rows(len(self), width))

    def get_values(self, gene_indices: Ints | slice) -> Floats:
        """Copy the (n, g) input values of some model genes, with NaN for the genes that the input lacks."""
        columns = self.columns[gene_indices]
        values = take_submatrix(self.matrix, self.rows, columns).astype(float, copy=False)
        np.clip(values, -MAX_VALUE, MAX_VALUE, out=values)
        values[:, columns < 0] = np.nan
        return values

    def find_missing_values(self, values: Floats) -> Mask:
        """Mark the missing ones among (n, g) `values` of the classifier's genes.

        In a gene that marks a class by its absence, an empty element of the input is a measurement.
        """
        fitted = self.state.fitted
        if fitted.absence_markers is None:
            return np.isnan(values)
        return np.isnan(values) & ~(fitted.absence_markers & (self.columns[fitted.genes] >= 0))

    def equalize_values(self, gene_indices: Ints | slice) -> tuple[Floats, Floats | None]:
        """Return converted and equalised (n, g) values of some model genes, and (n,) library sizes for counts."""
        sizes = self.measures["library_size"].to_numpy() if "library_size" in self.measures else None
        if not (self.state.platform.equalizers and self.has_training_scale):
            return self.convert_to_counts(self.get_values(gene_indices)), sizes
        values = self.get_values(slice(None))
        for equalizer in self.state.platform.equalizers:
            values, sizes = equalizer.transform(values, sizes)
        return values[:, gene_indices], sizes

    def compute_log_values(self, gene_indices: Ints | slice) -> Floats:
        """Return (n, g) log2 values of some model genes, preprocessed as the training samples were."""
        values, sizes = self.equalize_values(gene_indices)
        return self.effective_transform.apply(values, sizes)

    def convert_to_counts(self, values: Floats) -> Floats:
        """Invert log2(x + 1) if a model of counts is given declared logarithms. Other values are unchanged."""
        if self.is_converted_to_counts and self.declared_scale == "log":
            return np.exp2(np.clip(values, 0, np.log2(MAX_VALUE))) - CPM_PRIOR
        return values
