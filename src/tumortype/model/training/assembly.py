"""Build a model's state from its evaluation."""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tumortype.io.memory import release_freed_memory
from tumortype.model.explain.embedding import ScoreEmbedding
from tumortype.model.file.fingerprints import Fingerprints
from tumortype.model.file.privacy import round_classifier, round_statistics
from tumortype.model.file.schema import decode_state, encode_state
from tumortype.model.scorers.direct import DirectScorer
from tumortype.model.state import AnyScorer, ModelState
from tumortype.model.training.confidence import ConfidenceCalibration
from tumortype.model.training.cross_platform import CrossPlatformFit, fit_cross_platform
from tumortype.model.training.platform import fit_fingerprints, fit_platform, select_qc_genes
from tumortype.model.training.tissue import fit_tissue_signatures
from tumortype.numerics.classifiers.calibration import apply_temperature
from tumortype.provenance import to_jsonable

if TYPE_CHECKING:
    from tumortype.validation import Evaluation

# The keys of an evaluation's summary that name no sample.
_RECORDED_KEYS = (
    *("method", "error", "balanced_error", "ordinary_balanced_error", "p_value"),
    *(
        "verdict",
        "reason",
        "error_scope",
        "error_classes",
        "confounders",
        "not_allowing_for_batch",
        "batches",
    ),
    *(
        "metrics",
        "class_metrics",
        "confusion",
        "parent_metrics",
        "genes_used",
        "data",
        "settings",
        "versions",
    ),
)


def build_state(
    evaluation: Evaluation,
    coverage: float,
    published: Sequence[pd.DataFrame],
    *,
    tissue_check: bool,
    **annotations: Any,
) -> tuple[ModelState, Fingerprints]:
    """Return the state and the fingerprints.

    `published` is that of a combined `Cohort`. `annotations` are the fields of the state that the user specifies.
    """
    study, priors, run = evaluation.study, evaluation.assumed_priors, evaluation.result.model_run
    assert evaluation.fitted is not None
    assert priors is not None
    class_sizes = np.bincount(study.labels)
    fitted = round_classifier(evaluation.fitted, class_sizes)
    calibration = ConfidenceCalibration.fit(evaluation, fitted.head, priors)
    # In a large cohort, the folds leave hundreds of megabytes of freed blocks.
    release_freed_memory()
    cross_platform = fit_cross_platform(evaluation, calibration.consensus_calls)
    class_model, qc_columns = cross_platform.class_model, select_qc_genes(evaluation, fitted)
    libraries = [] if fitted.library is None else [fitted.library]
    references = [equalizer.gene_indices for equalizer in study.equalizers]
    model_columns = pd.Index(
        np.concatenate([qc_columns, *libraries, *references, class_model.gene_indices])
    ).unique()
    platform, distances = fit_platform(evaluation, fitted, qc_columns, model_columns)
    logits = apply_temperature(fitted.head, run.logits, calibration.temperature)
    state = ModelState(
        **annotations,
        class_labels=to_jsonable(study.classes),
        parents=evaluation.hierarchy.class_parents if evaluation.hierarchy else [],
        class_sizes=class_sizes,
        priors=priors,
        prevalence=class_sizes / class_sizes.sum(),
        is_confounded=evaluation.batch_may_decide,
        beats_chance=bool(evaluation.beats_chance),
        coverage=coverage,
        scorers=(),
        fitted=copy.replace(
            fitted,
            genes=np.arange(len(fitted.genes)),
            library=None if fitted.library is None else model_columns.get_indexer(fitted.library),
            gene_statistics={},
            details={},
        ),
        temperature=calibration.temperature,
        class_model=copy.replace(
            class_model, gene_indices=model_columns.get_indexer(class_model.gene_indices)
        ),
        platform=platform,
        tissue_signatures=fit_tissue_signatures(evaluation, class_model) if tissue_check else None,
        embedding=ScoreEmbedding.fit(logits, distances[run.rows], run.held_out.labels),
        record=_build_record(evaluation) | {"label_noise": calibration.label_noise},
        genes=[str(gene) for gene in study.gene_ids[model_columns].tolist()],
    )
    state = _add_scorers(round_statistics(state), calibration, cross_platform)
    fingerprints = fit_fingerprints(study, published, platform.novelty_models[-1].gene_indices, model_columns)
    # The round trip makes the model in memory identical to the one that its file gives.
    return decode_state(*encode_state(state)), fingerprints


def _add_scorers(
    state: ModelState, calibration: ConfidenceCalibration, cross_platform: CrossPlatformFit
) -> ModelState:
    """Add the direct scorer, unless the training data has several platforms, and the portable one."""
    thresholds, supports_call = (
        calibration.fit_thresholds(state.coverage),
        cross_platform.compute_support(state.is_normal),
    )
    if calibration.evaluation.design.is_multi_cohort:
        portable, record = cross_platform.build_portable_scorer(state, thresholds)
        thresholds, calls = calibration.choose_confident_probability(
            state, portable.thresholds, supports_call
        )
        scorers: list[AnyScorer] = [copy.replace(portable, thresholds=thresholds)]
    else:
        thresholds, calls = calibration.choose_confident_probability(state, thresholds, supports_call)
        portable, record = cross_platform.build_portable_scorer(state, thresholds)
        scorers = [
            DirectScorer(thresholds=thresholds, similarity_limits=cross_platform.similarity_limits),
            portable,
        ]
    return copy.replace(state, scorers=tuple(scorers), record=state.record | record | {"calls": calls})


def _build_record(evaluation: Evaluation) -> dict[str, Any]:
    summary = evaluation.summary()
    # Messages and file names can contain sample ids, so only kinds and checksums are recorded.
    return {key: summary[key] for key in _RECORDED_KEYS} | {
        "warnings": sorted({finding.kind for finding in evaluation.findings if finding.level == "warning"}),
        "input_sha256": [entry["sha256"] for entry in summary["inputs"]],
    }
