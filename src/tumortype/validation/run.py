"""Cross-validate methods on one design, and run the analyses of each."""

from collections.abc import Sequence

from tumortype.errors import InputError
from tumortype.io.memory import release_freed_memory
from tumortype.validation.analyses import registry
from tumortype.validation.analyses.base import Analysis, AnalysisRequest, AnalysisResult
from tumortype.validation.design import Design
from tumortype.validation.encoded_cohort import EncodedCohort
from tumortype.validation.execution.executor import Executor
from tumortype.validation.execution.job import Job, PreparedMethod
from tumortype.validation.preparation import MethodSpec, prepare_methods
from tumortype.validation.resampling.splits import Splits
from tumortype.validation.results.cross_validation import CrossValidationResult, CrossValidationRun
from tumortype.validation.runner import FoldRunner


def cross_validate(
    specs: Sequence[MethodSpec], design: Design, request: AnalysisRequest, workers: Executor
) -> list[CrossValidationResult]:
    """Return one result for each of `specs`. Invalid requests are rejected before any fold runs."""
    # The data checks' temporary arrays would otherwise add to the peak of the folds.
    release_freed_memory()
    raw, equalized = design.study, design.study.equalize()
    raw_entries = prepare_methods(specs, raw, design)
    entries = raw_entries if equalized is raw else prepare_methods(specs, equalized, design)
    analyses = [
        analysis
        for analysis_type in registry.ANALYSES
        if analysis_type.runs_in_comparison or not request.is_comparison
        if (analysis := analysis_type.from_request(request, raw, entries[0])) is not None
    ]
    job = Job(list(dict.fromkeys([*entries, *raw_entries])), raw.labels, len(raw.classes))
    with workers.start_pool(job, thread_safe=job.thread_safe) as pool:
        runner = FoldRunner(pool, job)
        primary_runs = unadjusted_runs = _run_folds(runner, equalized, entries, design.plan.splits)
        if equalized is not raw or design.unadjusted_plan is not design.plan:
            unadjusted_runs = _run_folds(runner, raw, raw_entries, design.unadjusted_plan.splits)
        results = [
            CrossValidationResult(spec.copy(), design, primary, unadjusted)
            for spec, primary, unadjusted in zip(specs, primary_runs, unadjusted_runs, strict=True)
        ]
        for analysis in analyses:
            outputs = zip(results, _run_analysis(analysis, results, runner), strict=True)
            results = [result.with_analysis(analysis.name, output) for result, output in outputs]
    return results


def _run_folds(
    runner: FoldRunner, study: EncodedCohort, entries: Sequence[PreparedMethod], splits: Splits
) -> list[CrossValidationRun]:
    method_results = runner.run_entries(entries, splits)
    if not all(fold_results.gene_counts.any() for fold_results in method_results):
        raise InputError("no_usable_genes")
    return [
        CrossValidationRun(study, entry, splits, fold_results)
        for entry, fold_results in zip(entries, method_results, strict=True)
    ]


def _run_analysis(
    analysis: Analysis, results: Sequence[CrossValidationResult], runner: FoldRunner
) -> list[AnalysisResult]:
    # Estimability depends on the design alone, so it is the same for every method.
    if analysis.requires_estimable_error and (reason := results[0].reason) is not None:
        return [AnalysisResult.from_reason(analysis.name, reason)] * len(results)
    return analysis.run_all(results, runner)
