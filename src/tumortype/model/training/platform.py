"""Summarise how the training samples were measured. The matrix is read in chunks of rows."""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tumortype.arrays import Floats, Ints, divide_or_zero, take_submatrix
from tumortype.model.chunks import split_rows
from tumortype.model.explain.effects import compute_gene_weights
from tumortype.model.file import fingerprints
from tumortype.model.platform import novelty
from tumortype.model.platform.novelty import NoveltyModel
from tumortype.model.platform.value_range import ValueRange
from tumortype.model.state import TrainingPlatform
from tumortype.numerics.method import FittedModel
from tumortype.scales.equalization import QuantileEqualizer

if TYPE_CHECKING:
    from tumortype.validation import Evaluation
    from tumortype.validation.encoded_cohort import EncodedCohort


def select_qc_genes(evaluation: Evaluation, fitted: FittedModel) -> Ints:
    """Return the columns of the classifier's genes and, if those are few and not a panel, of evenly spaced others."""
    matrix, extra_gene_count = evaluation.matrix, novelty.MAX_GENE_COUNT - len(fitted.genes)
    if (evaluation.method and evaluation.method.panel_limit) or extra_gene_count < novelty.MAX_GENE_COUNT / 2:
        return fitted.genes
    others = np.setdiff1d(np.flatnonzero(matrix.squares > 0), np.union1d(fitted.genes, matrix.excluded))
    others = others[np.argsort(matrix.gene_ranks[others])]
    indices = np.linspace(0, len(others) - 1, min(extra_gene_count, len(others))).round().astype(np.intp)
    return np.concatenate([fitted.genes, others[indices]])


def fit_platform(
    evaluation: Evaluation, fitted: FittedModel, qc_columns: Ints, model_columns: pd.Index
) -> tuple[TrainingPlatform, Floats]:
    """Return the platform and each sample's held-out distance. `model_columns` holds each model gene's column."""
    study, classifier_gene_count = evaluation.study, len(fitted.genes)
    weights = np.pad(compute_gene_weights(fitted), (0, len(qc_columns) - classifier_gene_count))
    # By decreasing weight and then by id, so that the order of the input genes is irrelevant.
    order = np.lexsort((evaluation.matrix.gene_ranks[qc_columns], -weights.astype(np.float32)))
    indices = order[: novelty.MAX_GENE_COUNT]
    reader = copy.replace(fitted, genes=qc_columns[indices])
    chunks = (study.order[rows] for rows in split_rows(*study.values.shape))
    log_values = np.concatenate([reader.transform_values(study.values[rows]) for rows in chunks])
    subjects = study.subjects[study.order]
    is_used = indices < classifier_gene_count
    model, distances = NoveltyModel.fit(
        log_values[:, is_used], subjects, indices[is_used], weights[indices[is_used]]
    )
    models = [model]
    if len(qc_columns) > classifier_gene_count:
        models.append(NoveltyModel.fit(log_values, subjects, indices, np.ones(len(indices)))[0])
    subsample = take_submatrix(study.values, novelty.subsample_rows(study.order), reader.genes)
    platform = TrainingPlatform(
        measure=str(measure) if (measure := study.source.get("measure")) else None,
        sums_transcripts=True,
        input_gene_count=len(study.gene_ids) if study.named else study.data.input_shape[1],
        has_gene_ids=study.named,
        masks_false_zeros=True,
        equalizers=tuple(
            copy.replace(equalizer, gene_indices=model_columns.get_indexer(equalizer.gene_indices))
            if isinstance(equalizer, QuantileEqualizer)
            else equalizer
            for equalizer in study.equalizers
        ),
        read_fractions=np.zeros(0),
        min_read_count=None,
        qc_gene_count=len(qc_columns),
        value_range=ValueRange.fit(subsample, fitted.transform.scale),
        novelty_models=tuple(models),
    )
    if fitted.library is not None:
        platform = _add_read_statistics(platform, study, fitted.library)
    return platform, distances[np.argsort(study.order)]


def fit_fingerprints(
    study: EncodedCohort, published: Sequence[pd.DataFrame], candidate_indices: Ints, model_columns: pd.Index
) -> fingerprints.Fingerprints:
    """Digest the first of the model genes at `candidate_indices` among those that most `published` cohorts have."""
    gene_ids = study.gene_ids[model_columns[candidate_indices]]
    cohort_counts = sum((gene_ids.isin(table.columns) for table in published), np.zeros(len(gene_ids)))
    order = np.argsort(-cohort_counts, kind="stable")[: fingerprints.MAX_GENE_COUNT]
    tables = (
        table.reindex(columns=gene_ids[order])[table.index.isin(study.sample_ids)] for table in published
    )
    values = study.data.values[:, model_columns[candidate_indices[order]]]
    return fingerprints.Fingerprints.fit(candidate_indices[order], np.vstack([values, *tables]))


def _add_read_statistics(platform: TrainingPlatform, study: EncodedCohort, library: Ints) -> TrainingPlatform:
    fractions, min_size = np.zeros(len(library)), np.inf
    for rows in split_rows(*study.values.shape):
        reads = np.fmax(study.values[rows].take(library, axis=1), 0)
        sizes = reads.sum(axis=1)
        fractions += divide_or_zero(1.0, sizes) @ reads
        min_size = min(min_size, float(sizes.min()))
    # Half the shallowest library is accepted; one digit of it identifies no sample.
    min_read_count = float(f"{min_size / 2:.0e}")
    return copy.replace(
        platform, read_fractions=divide_or_zero(fractions, fractions.sum()), min_read_count=min_read_count
    )
