"""The result of predicting new samples."""

from dataclasses import asdict
from datetime import datetime
from typing import Any, ClassVar, Protocol

import numpy as np
import pandas as pd

from tumortype.arrays import Floats
from tumortype.findings import Finding
from tumortype.metrics.predictions import Predictions
from tumortype.metrics.predictive_values import compute_class_metrics
from tumortype.model.file.fingerprints import Fingerprints
from tumortype.model.predict.group_shift import GroupShift
from tumortype.model.quality.flags import UNCALLED_STATUSES, QualityFlag, Status
from tumortype.model.scorers.base import ROUTES
from tumortype.model.scorers.similarity import SimilarityReport
from tumortype.model.state import ModelState
from tumortype.provenance import Source, get_versions, list_input_checksums, to_jsonable
from tumortype.result_table import ResultTable

# The kinds of notes that are shown wherever calls are.
CAVEATS = ("unknown_classes", "priors", "research_use")


class CallingModel(Protocol):
    """The part of `Model` that calls and their reports use."""

    state: ModelState
    fingerprints: Fingerprints

    @property
    def checksum(self) -> str: ...
    @property
    def classes(self) -> list[Any]: ...
    @property
    def genes(self) -> pd.Series: ...
    @property
    def scale(self) -> str: ...
    @property
    def coverage(self) -> float: ...
    @property
    def record(self) -> dict[str, Any]: ...
    @property
    def class_regions(self) -> dict[Any, tuple[Any, Any]]: ...
    def summary(self) -> dict[str, Any]: ...


class Calls(ResultTable):
    """One row for each sample: `predicted`, `status`, `route`, `candidates`, `p_<class>` and `driving_genes`.

    `reason_codes` and `message` say why a call is not confident. `missing_weight` is the fraction of the model's weight
    that the sample lacks, and `in_training` marks training samples. With labels, `label` holds them under the model's
    names. If the model has parents, `parent` and `parent_status` are the call at that level.

    Copies and slices keep the attributes, which still describe all the samples that were predicted.

    Attributes
    ----------
    model
        The model that made the calls.
    sample_flags
        For each sample, its `QualityFlag` objects by decreasing severity: the reasons, then warnings and notes.
    findings
        What needs attention in the run, warnings first.
    validation
        The calls against the labels, if there were any. Samples without a call count as wrong.
    coordinates
        Each sample on two axes, named by the columns. `model.class_regions` has the training classes on them.
    quality
        Each sample's `genes_found` among the model's, `reads` (for counts), `missing_weight`, and `distance` from the
        training data, where 0 is the training median and 1 the limit of the direct route.
    group_shift
        How far the samples have shifted from the training data together. None for fewer than 5 samples.
    input_values
        The input matrix, not a copy, for the report's PCA.
    evidence
        Each sample's similarity to each class, and its marker genes.
    settings
        `scale`, and whether such values were normalised `as_counts`. `scaling`: `training`, `adapt` or `reference`,
        with the `reference_samples` that were used and whether they were `reference_labelled`. `priors` and `classes`,
        if they were given.
    source, created_at
        How the data was read, and when the calls were made.

    Examples
    --------
    >>> import tumortype as tt
    >>> from tumortype.data import load_golub
    >>> cohort = load_golub()
    >>> model = tt.train(cohort, estimator="pls-lda")
    >>> calls = model.predict(cohort.expression[:2])
    >>> calls["predicted"].tolist()
    ['B-ALL', 'T-ALL']
    """

    _metadata: ClassVar[list[str]] = [
        *ResultTable._metadata,
        *(
            "model",
            "sample_flags",
            "findings",
            "validation",
            "coordinates",
            "quality",
            "group_shift",
            "evidence",
            "input_values",
        ),
        *("settings", "source", "created_at"),
    ]
    model: CallingModel
    sample_flags: list[tuple[QualityFlag, ...]]
    findings: list[Finding]
    validation: Predictions | None
    coordinates: pd.DataFrame
    quality: pd.DataFrame
    group_shift: GroupShift | None
    evidence: SimilarityReport
    input_values: np.ndarray
    settings: dict[str, Any]
    source: Source
    created_at: datetime

    @property
    def status_counts(self) -> dict[str, int]:
        """The number of samples of each status."""
        return {status.value: int((self["status"] == status.value).sum()) for status in Status}

    @property
    def assumed_priors(self) -> Floats:
        """(C,) the class proportions that the probabilities assume, in the order of the model's class codes."""
        state, priors = self.model.state, self.settings["priors"]
        return state.priors if priors is None else np.array([priors[str(name)] for name in state.classes])

    @property
    def validated(self) -> pd.DataFrame:
        """The rows of `validation`: those whose label is one of the model's classes."""
        table = pd.DataFrame(self)
        return table[table["label"].isin(self.model.classes)] if "label" in table else table.head(0)

    @property
    def parent_validation(self) -> Predictions | None:
        """`validation` at the level of the parents, if the model has several."""
        hierarchy = self.model.state.hierarchy
        if self.validation is None or hierarchy is None or len(hierarchy.names) < 2:
            return None
        self.require_complete()
        called = pd.Index(hierarchy.names, dtype=object).get_indexer(self.validated["parent"])
        return hierarchy.held_out(self.validation, called)

    @property
    def foreign_classes(self) -> pd.DataFrame:
        """One row for each label that the model has no class for, with its number of `samples`.

        They were `declined`, which is correct, or they got a call that is `ambiguous` (or adapted) or `confident`.
        """
        labels = self._get_labels()
        is_foreign = labels.notna() & ~labels.isin(self.model.classes)
        statuses = self["status"][is_foreign]
        is_declined, is_confident = statuses.isin(UNCALLED_STATUSES), statuses == "confident"
        counts = {
            "samples": statuses.notna(),
            "declined": is_declined,
            "ambiguous": ~is_declined & ~is_confident,
        }
        return pd.DataFrame(counts | {"confident": is_confident}).groupby(labels[is_foreign].map(str)).sum()

    @property
    def agreement(self) -> pd.DataFrame:
        """For each status, how many labelled `samples` have a call that `agrees` or `disagrees`, or are `uncalled`.

        A call disagrees also where the label is a class that the model lacks; `foreign` counts those among `disagrees`.
        """
        labels, is_called = self._get_labels(), self["predicted"].notna()
        is_equal = is_called & (labels == self["predicted"])
        counts = {
            "samples": True,
            "agrees": is_equal,
            "disagrees": is_called & ~is_equal,
            "uncalled": ~is_called,
        }
        table = pd.DataFrame(counts | {"foreign": is_called & ~labels.isin(self.model.classes)})[
            labels.notna()
        ]
        return table.groupby(self["status"]).sum().reindex([status.value for status in Status], fill_value=0)

    @property
    def class_metrics(self) -> pd.DataFrame | None:
        """Each class's figures among the labelled samples that have a call, and its number of `uncalled` samples.

        `precision` and `ppv` are the same figure. None if no labelled sample has a call.
        """
        if (validation := self.validation) is None or not (is_called := validation.called >= 0).any():
            return None
        uncalled_counts = np.bincount(validation.labels[~is_called], minlength=len(validation.classes))
        return compute_class_metrics(validation).assign(
            uncalled=uncalled_counts[self.model.state.display_order]
        )

    @property
    def calibration(self) -> pd.DataFrame | None:
        """As `Evaluation.calibration`, for the samples with a label and a call; None if there are none."""
        if self.validation is None:
            return None
        # It needs SciPy, whose import would add a fifth to the time of one sample's call.
        from tumortype.metrics.calibration import compute_calibration_table

        return compute_calibration_table(self.validation, self.assumed_priors)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the tables that a run writes, by file name."""
        return {"predictions.tsv": self._flatten()}

    def summary(self) -> dict[str, Any]:
        """Return the contents of result.json. The errors are None without labels."""
        self.require_complete()
        validation = self.validation
        summary = {
            "created_at": self.created_at.isoformat(timespec="seconds"),
            "samples": len(self),
            "status": self.status_counts,
            "routes": {route: int((self["route"] == route).sum()) for route in ROUTES},
            "calls": {name: int((self["predicted"] == name).sum()) for name in self.model.classes},
            "error": validation and validation.error,
            "balanced_error": validation and validation.balanced_error,
            "p_value": None,
            "validation": validation and self._summarize_validation(validation),
            "foreign_classes": self.foreign_classes,
            "in_training": self.index[self["in_training"]].tolist(),
            "group_shift": self.group_shift and asdict(self.group_shift),
            "findings": [finding.to_dict() for finding in self.findings],
            "model": self.model.summary()["model"] | {"training": self.model.record},
            "settings": self.settings,
            "versions": get_versions(),
            "inputs": list_input_checksums(self.source),
            "predictions": self._list_records(),
        }
        return to_jsonable(summary)

    def _get_labels(self) -> pd.Series:
        return pd.DataFrame(self).get("label", pd.Series(None, self.index, dtype=object))

    def _flatten(self) -> pd.DataFrame:
        """Return a plain table with `candidates` as text, and with the quality measures."""
        table = pd.DataFrame(self).assign(
            candidates=["; ".join(map(str, names)) for names in self["candidates"]]
        )
        return table.join(self.quality.drop(columns="missing_weight"))

    def _list_records(self) -> list[dict[str, Any]]:
        rows = zip(
            self.index,
            self.to_dict("records"),
            self.quality.to_dict("records"),
            self.sample_flags,
            strict=True,
        )
        return [
            {
                "sample": str(sample_id),
                **{
                    key: row.get(key)
                    for key in ("label", "predicted", "status", "parent", "parent_status", "route")
                },
                "candidates": list(row["candidates"]),
                "probabilities": {name: row[f"p_{name}"] for name in self.model.classes},
                "reason_codes": [flag.code for flag in flags if flag.is_reason],
                "flags": [flag.to_dict() for flag in flags],
                "quality": quality,
            }
            for sample_id, row, quality, flags in rows
        ]

    def _summarize_validation(self, validation: Predictions) -> dict[str, Any]:
        labelled, parents, is_called = self.validated, self.parent_validation, validation.called >= 0
        errors = pd.Series(validation.is_wrong).groupby(labelled["status"].to_numpy())
        is_covered = [
            label in names for label, names in zip(labelled["label"], labelled["candidates"], strict=True)
        ]
        return {
            "denominator": len(labelled),
            "uncalled": (~is_called).sum(),
            "optimistic": labelled["in_training"].any(),
            "metrics": validation.metrics(),
            "class_metrics": self.class_metrics,
            "calibration": self.calibration,
            "confusion": validation.confusion(),
            "parent_metrics": parents and parents.metrics(),
            "by_status": pd.DataFrame({"samples": errors.size(), "wrong": errors.sum()}),
            "agreement": self.agreement,
            # A failed sample has every class as a candidate, which is no success.
            "candidates_hold_label": np.mean(is_called & is_covered),
        }

    def _format_summary(self) -> str:
        hidden_columns = ["driving_genes", "message", "missing_weight", "in_training"]
        findings = [
            finding for finding in self.findings if finding.level == "warning" or finding.kind in CAVEATS
        ]
        return "\n".join(
            [repr(pd.DataFrame(self).drop(columns=hidden_columns).round(3)), *map(str, findings)]
        )
