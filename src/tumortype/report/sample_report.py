"""The laboratory report of one sample: result, confidence, reason, quality and limitations, on one printed page."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath
from typing import Any, Self

import numpy as np
import pandas as pd

from tumortype.cohort.gene_ids import format_gene_labels
from tumortype.findings import Finding
from tumortype.formatting import format_count, format_list, format_percent, format_probability
from tumortype.messages import Interface, Message, use_interface
from tumortype.model.predict.calls import Calls
from tumortype.model.quality.flags import Severity
from tumortype.palette import MUTED_COLOR, get_class_styles
from tumortype.ready_models import Classification
from tumortype.report.headline import get_class_names
from tumortype.report.markers import Marker, select_markers
from tumortype.report.templating import render_template

# Bounds the output directory at about 10 MB.
MAX_REPORTS = 500
_MAX_LISTED_CLASSES, _MAX_CLASS_LIST_LENGTH = 4, 300
_ROUTE_DESCRIPTIONS = {
    "direct": "Direct comparison with the training data",
    "portable": "Platform-independent",
    "rescaled": "Normalised with other samples of its platform",
}
# Notes on the model that change how a result is read.
_LIMITATION_NOTE_KINDS = {"threshold", "classes_limited"}
# Warnings on the run as a whole, which only the cohort's report shows.
_RUN_WARNINGS = {
    *("out_of_range", "unknown", "doubted", "foreign_classes", "class_not_tested", "training_warnings"),
    *("files_left_out", "folders_left_out", "not_rescaled", "samples_not_in_sheet", "sheet_unused"),
    *("unlabelled", "labels_unused", "similar_classes", "ungrouped", "groups_of_one"),
}
# Reasons that concern only the probabilities, and not the sample's quality or its most probable class.
_PROBABILITY_REASONS = ("low_probability", "other_candidates", "rescaling_not_validated")


@dataclass(frozen=True)
class ProbabilityRow:
    name: str
    probability: float
    color: str = MUTED_COLOR


@dataclass(frozen=True)
class ModelResult:
    """One model's result for one sample. `probabilities` is empty where they would not be meaningful."""

    title: str
    status: str
    result: Message
    confidence: Message | None
    reasons: list[Message]
    probabilities: list[ProbabilityRow] = field(default_factory=list)
    parent: ProbabilityRow | None = None


@dataclass(frozen=True)
class SampleReport:
    """`markers` holds the name, colour and marker genes of each of the most probable classes."""

    name: str
    source_file: str
    primary: ModelResult
    subtypes: list[ModelResult]
    tumor_fraction: float
    class_precision: Message | None
    quality: dict[str, str]
    remarks: list[Message]
    markers: list[tuple[str, str, list[Marker]]]
    shows_marker_values: bool


@dataclass(frozen=True, eq=False)
class SampleReports:
    """The reports of the samples in `calls`. `subtypes` holds the calls of subtype models on some of them."""

    calls: Calls
    subtypes: Mapping[str, Calls] = field(default_factory=dict)
    biopsy_site: str | None = None

    @classmethod
    def from_result(cls, result: object) -> Self | None:
        """Return the reports of `Calls` or of a `Classification`, and None for any other result."""
        if isinstance(result, Classification):
            return cls(result.calls, result.subtypes, result.biopsy_site)
        return cls(result) if isinstance(result, Calls) else None

    @cached_property
    def file_names(self) -> list[str]:
        """The paths of the first samples' reports. A number separates names that differ only in case or symbols."""
        stems = (re.sub(r"[^A-Za-z0-9_-]+", "_", str(name))[:60] for name in self.calls.index[:MAX_REPORTS])
        return [f"samples/{number:03}_{stem}.html" for number, stem in enumerate(stems, 1)]

    def render_html(self, row: int) -> str:
        sample_id = self.calls.index[row]
        models = [calls.model for calls in (self.calls, *self.subtypes.values()) if sample_id in calls.index]
        # The reader has no command line, so messages name options as the local page does.
        with use_interface(Interface.PAGE):
            return render_template(
                "sample.html",
                report=self.build_report(row),
                date=self.calls.created_at.astimezone().date().isoformat(),
                biopsy_site=self.biopsy_site,
                models=models,
                limitations=self._limitations,
                links_to_cohort=len(self.calls) > 1,
            )

    def build_report(self, row: int) -> SampleReport:
        calls, state, sample_id = self.calls, self.calls.model.state, self.calls.index[row]
        primary, colors = build_model_result(calls, row), _get_class_colors(calls)
        has_failed = primary.status == "out_of_range"
        markers = {} if has_failed else select_markers(calls.evidence, row, self._gene_labels)
        # The tumour fraction is a fit to the classes, so it holds only for a sample that resembles its class.
        is_similar = primary.confidence is not None and calls.evidence.supports_call[row]
        warnings = [flag for flag in calls.sample_flags[row] if flag.severity == Severity.WARNING]
        if "name" not in primary.result.values:
            warnings = [flag for flag in warnings if flag.code != "label_mismatch"]
        subtypes = [subtype for subtype in self.subtypes.values() if sample_id in subtype.index]
        return SampleReport(
            name=str(sample_id),
            source_file=_get_source_file(calls, sample_id),
            primary=primary,
            subtypes=[build_model_result(subtype, subtype.index.get_loc(sample_id)) for subtype in subtypes],
            tumor_fraction=np.clip(calls.evidence.tumor_fractions[row], 0, 1) if is_similar else np.nan,
            class_precision=_describe_class_precision(calls, row) if primary.status == "confident" else None,
            quality=_describe_quality(calls, row),
            remarks=[*warnings, *self._select_warnings(row)],
            markers=[(state.display_names[code], colors[code], genes) for code, genes in markers.items()],
            # On other routes the values are estimates on the training scale, not measurements.
            shows_marker_values=calls["route"].iloc[row] == "direct",
        )

    @cached_property
    def _gene_labels(self) -> list[str]:
        return format_gene_labels(self.calls.model.state.gene_ids.tolist())

    @cached_property
    def _limitations(self) -> list[Message]:
        state, findings = self.calls.model.state, self.calls.findings
        scope = Message("sample.classes", names=sorted(state.display_names))
        if len(format_list(state.display_names)) > _MAX_CLASS_LIST_LENGTH:
            scope = Message("sample.class_count", count=len(state.classes))
        priors, priors_code = self.calls.assumed_priors, "sample.specified_priors"
        if np.allclose(priors, priors[0]):
            priors_code = "sample.equal_priors"
        elif np.allclose(priors, state.class_sizes / state.class_sizes.sum()):
            priors_code = "sample.training_priors"
        return [
            scope,
            Message(priors_code),
            *(note for note in findings if note.kind in _LIMITATION_NOTE_KINDS),
        ]

    def _select_warnings(self, row: int) -> list[Finding]:
        """Return the run's warnings that concern this sample and repeat no flag, without other samples' ids."""
        sample_id, warnings = str(self.calls.index[row]), []
        omitted_kinds = _RUN_WARNINGS | {flag.code.partition(".")[0] for flag in self.calls.sample_flags[row]}
        for finding in self.calls.findings:
            sample_ids = finding.values.get("sample_ids")
            if finding.level != "warning" or finding.kind in omitted_kinds:
                continue
            if sample_ids is None:
                warnings.append(finding)
            elif sample_id in map(str, sample_ids):
                values = {**finding.values, "sample_ids": [sample_id], "count": 1}
                warnings.append(Finding(finding.code, level="warning", **values))
        return warnings


def build_model_result(calls: Calls, row: int) -> ModelResult:
    state, call, status = calls.model.state, calls.iloc[row], calls["status"].iloc[row]
    flags = calls.sample_flags[row]
    reasons: list[Message] = [flag for flag in flags if flag.is_reason and flag.code != "subtype_unclear"]
    if call["predicted"] is None:
        result = Message("sample.unclassified" if status == "unknown" else "sample.failed")
        return ModelResult(state.name, status, result, None, reasons)
    name = state.display_names[state.classes.tolist().index(call["predicted"])]
    quality_reasons = [reason for reason in reasons if not reason.code.startswith(_PROBABILITY_REASONS)]
    is_mixture = any(reason.code.startswith("mixture") for reason in reasons)
    result, confidence = Message("sample.favoured", name=name), Message("sample.low_confidence")
    if status == "confident":
        probability = format_probability(call[f"p_{call['predicted']}"])
        result = Message("sample.classified", name=name)
        confidence = Message("sample.high_confidence", probability=probability)
    elif call.get("parent_status") == "confident":
        result = Message("sample.parent_only", parent=call["parent"])
        confidence = Message("sample.parent_confidence", parent=call["parent"])
    elif quality_reasons:
        result = Message("sample.mixed" if is_mixture else "sample.indeterminate")
    # Class probabilities assume a pure sample, and would contradict the estimated composition of a mixture.
    if is_mixture:
        return ModelResult(state.name, status, result, confidence, quality_reasons)
    return ModelResult(state.name, status, result, confidence, reasons, *_list_probabilities(calls, call))


def _list_probabilities(calls: Calls, call: pd.Series) -> tuple[list[ProbabilityRow], ProbabilityRow | None]:
    """Return the rows of the most probable classes, and that of the called parent."""
    state, colors = calls.model.state, _get_class_colors(calls)
    probabilities = np.array([call[f"p_{name}"] for name in state.classes], dtype=float)
    rows = [
        ProbabilityRow(state.display_names[code], probabilities[code], colors[code])
        for rank, code in enumerate(np.argsort(-probabilities, kind="stable")[:_MAX_LISTED_CLASSES])
        if rank < 2 or probabilities[code] >= 0.01
    ]
    if state.hierarchy is None:
        return rows, None
    parent_code = list(state.hierarchy.names).index(call["parent"])
    return rows, ProbabilityRow(call["parent"], state.hierarchy.sum_by_parent(probabilities)[parent_code])


def _get_class_colors(calls: Calls) -> list[str]:
    """Return the colours by class code. They depend on the model alone, so all its reports share them."""
    styles = get_class_styles(calls.model.classes)
    return [styles[name].color for name in calls.model.state.classes]


def _get_source_file(calls: Calls, sample_id: Any) -> str:
    """Return the name of the sample's file, with its directory if that names the sample."""
    if (file := calls.source.get("sample_files", {}).get(str(sample_id))) is None:
        return ""
    path = PurePath(file)
    return "/".join(path.parts[path.parts.index(sample_id) :]) if sample_id in path.parts else path.name


def _describe_quality(calls: Calls, row: int) -> dict[str, str]:
    call, measures, gene_count = calls.iloc[row], calls.quality.iloc[row], len(calls.model.state.genes)
    found_count = measures["genes_found"]
    quality = {
        "Adequacy": "Not analysable" if call["status"] == "out_of_range" else "Analysable",
        "Genes measured": f"{found_count:,.0f} of {gene_count:,} ({format_percent(found_count / gene_count, 0)})",
    }
    if np.isfinite(measures["reads"]):
        quality["Library size"] = format_count(round(measures["reads"]), "read")
    if call["status"] != "out_of_range":
        quality["Method"] = _ROUTE_DESCRIPTIONS[call["route"]]
    if (label := call.get("label")) is not None:
        quality["Known class"] = get_class_names(calls.model).get(label, str(label))
    return quality


def _describe_class_precision(calls: Calls, row: int) -> Message | None:
    """State how often the held-out confident calls of this class were correct."""
    call, model = calls.iloc[row], calls.model
    record = model.record["calls"].get(str(call["predicted"]), {}).get("confident")
    if not record or not (call_count := round(record["samples"])):
        return None
    correct_count = round(record["right"] * call_count)
    is_other_platform = call["route"] != "direct" and "direct" in model.state.routes
    return Message(
        "sample.track_record",
        correct_count=correct_count,
        call_count=call_count,
        fraction=correct_count / call_count,
        caveat=Message("sample.other_platform") if is_other_platform else None,
    )
