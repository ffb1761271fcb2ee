"""The automatic model as a `Method`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tumortype.arrays import Floats, Ints, take_submatrix
from tumortype.citations import ZOU
from tumortype.errors import InputError
from tumortype.formatting import format_count, format_list
from tumortype.numerics.auto.candidates import MAX_GENES
from tumortype.numerics.auto.features import build_panel_matrix
from tumortype.numerics.auto.importance import compute_gene_statistics, count_gene_usage, describe_candidates
from tumortype.numerics.auto.nested import EnsembleModel, NestedFit, iter_nested_fits
from tumortype.numerics.auto.panel import MAX_FORWARD_STEPS, Panel
from tumortype.numerics.batch.folds import Folds
from tumortype.numerics.batch.matrix import Matrix
from tumortype.numerics.batch.threads import limit_blas_threads
from tumortype.numerics.classifiers.heads import LinearHead, Priors, compute_log_priors
from tumortype.numerics.description import RunSummary
from tumortype.numerics.method import FittedModel, FoldResults, Method


@dataclass(frozen=True)
class AutoMethod(Method):
    """Screen genes, fit the candidates, weight them on inner folds, and sum them into one linear model.

    It is fitted with classes of equal weight, and `priors` shift the logits afterwards.
    """

    priors: Priors = "equal"
    max_genes: int | None = None
    seed: int = 0
    min_level: float | None = None

    def cross_validate(self, matrix: Matrix, folds: Folds, *, argmax_only: bool = False) -> FoldResults:
        logits = np.repeat(compute_log_priors(self.priors, folds)[:, None], folds.test.shape[1], axis=1)
        models = []
        # The candidates use only the screened genes, however wide the matrix is.
        with limit_blas_threads(matrix.n_samples * min(matrix.n_genes, MAX_GENES)):
            for index, fit in enumerate(self._iter_fits(matrix, folds)):
                model = fit.build_model()
                logits[index] += _compute_test_logits(
                    matrix, folds[index : index + 1], model, fit.is_count_panel
                )
                models += [] if argmax_only else [model]
        if argmax_only:
            return FoldResults(logits, np.zeros(len(folds), dtype=np.intp))
        gene_counts = np.array([len(model.genes) for model in models])
        return FoldResults(
            logits, gene_counts, gene_totals=count_gene_usage(models, folds.n_classes, matrix.n_genes)
        )

    def fit(self, matrix: Matrix, labels: Ints, n_classes: int) -> FittedModel:
        full_fold = Folds.from_labels(labels, n_classes)
        with limit_blas_threads(matrix.n_samples * min(matrix.n_genes, MAX_GENES)):
            fit = next(self._iter_fits(matrix, full_fold))
            model, inner_models = fit.build_model(), fit.build_inner_models()
        if not model.effects.any():
            raise InputError("no_usable_genes")
        transform = matrix.preprocessing.transform
        model_matrix, columns = _get_model_matrix(matrix, model, fit.is_count_panel)
        library = model.genes if fit.is_count_panel else np.arange(matrix.n_genes)
        imputed_values, is_marker = model_matrix.compute_imputed_values(full_fold, columns)
        return FittedModel(
            transform=transform,
            library=library if transform.scale == "counts" else None,
            genes=model.genes,
            medians=imputed_values,
            absence_markers=is_marker if is_marker.any() else None,
            means=model.means,
            deviations=model.deviations,
            rotation=model.effects,
            head=LinearHead(
                np.eye(n_classes)[None], model.intercepts + compute_log_priors(self.priors, full_fold)
            ),
            gene_statistics=compute_gene_statistics(model, inner_models, matrix.n_genes)
            | self._mark_references(matrix, len(model.genes)),
            details={"inner_folds": len(inner_models), "candidates": describe_candidates(fit)},
        )

    def estimate_fold_bytes(self, matrix: Matrix, n_classes: int) -> int:
        # Folds run sequentially and keep only their models. This estimate lets a few folds share a pass over the
        # matrix, and keeps workers' tasks short.
        return 8 * 7 * (matrix.n_samples + 6 * n_classes) * min(matrix.n_genes, MAX_GENES)

    def describe_steps(self, run: RunSummary) -> list[str]:
        candidates = run.details()["candidates"]
        method_names = sorted({candidate["method"] for candidate in candidates}, reverse=True)
        sizes = sorted({candidate["genes"] for candidate in candidates})
        gene_sets = (
            format_count(sizes[0], "gene")
            if len(sizes) == 1
            else f"the best {sizes[0]:,} to {sizes[-1]:,} genes"
        )
        sentences = ["Genes were ranked by a regularised t statistic of each class against the rest."]
        if run.matrix.detection is not None:
            sentences.insert(
                0,
                "If a gene was missing far more often in one class than in another, beyond what their detection limits "
                "explain, its missing values were instead imputed below the training minimum.",
            )
        if (panel := self._get_panel(run.matrix)) is not None:
            sentences += _describe_panel(panel, run.matrix)
        if excluded := len(run.matrix.excluded):
            sentences.append(f"The model excluded {format_count(excluded, 'specified gene')}.")
        method_list = format_list(
            f"{name} ({ZOU})" if name == "elastic net" else name for name in method_names
        )
        return [
            *sentences,
            f"In all, {len(candidates)} candidate classifiers were fitted to {gene_sets}, by {method_list}, "
            "with classes of equal weight.",
            "Each candidate was calibrated on inner folds, by a temperature and class intercepts, and weighted by its "
            "class-balanced log loss there. The weighted sum of their logits, calibrated again, formed one linear "
            f"softmax model with {run.describe_priors(self.priors)}.",
        ]

    @property
    def assumed_priors(self) -> Priors:
        return self.priors

    @property
    def is_slow_to_permute(self) -> bool:
        return True

    @property
    def panel_limit(self) -> int | None:
        return self.max_genes

    def with_panel_limit(self, size: int) -> AutoMethod:
        return replace(self, max_genes=size)

    def _iter_fits(self, matrix: Matrix, folds: Folds) -> Iterator[NestedFit]:
        if self.max_genes == 1 and matrix.preprocessing.transform.scale == "counts":
            raise InputError("count_panel_too_small")
        panel = self._get_panel(matrix)
        if panel is not None and len(matrix.required) > (
            marker_count := panel.size - panel.count_references(matrix)
        ):
            raise InputError(
                "too_many_required_genes",
                required_count=len(matrix.required),
                panel_size=panel.size,
                marker_count=marker_count,
            )
        return iter_nested_fits(matrix, folds, panel=panel, seed=self.seed)

    def _mark_references(self, matrix: Matrix, n_genes: int) -> dict[str, Floats]:
        """Return the gene statistic `reference` of a panel: 1 for each reference gene."""
        if (panel := self._get_panel(matrix)) is None:
            return {}
        return {"reference": 1.0 * (np.arange(n_genes) >= n_genes - panel.count_references(matrix))}

    def _get_panel(self, matrix: Matrix) -> Panel | None:
        """Return None if `max_genes` is unset or admits every gene."""
        if self.max_genes is None or self.max_genes >= matrix.n_genes - len(matrix.excluded):
            return None
        return Panel(min(self.max_genes, MAX_GENES), self.min_level)


def _describe_panel(panel: Panel, matrix: Matrix) -> list[str]:
    required_clause = f", from {format_count(len(matrix.required), 'required gene')}" * bool(
        len(matrix.required)
    )
    ranking_clause = f" and, after the first {MAX_FORWARD_STEPS}, by that ranking" * (
        panel.size > MAX_FORWARD_STEPS
    )
    level = "were above the lowest quartile" if panel.min_level is None else f"reached {panel.min_level:g}"
    sentences = [
        f"A panel of {format_count(panel.size, 'gene')} was chosen by forward selection"
        f"{required_clause}{ranking_clause}, among the genes that {level} in some class."
    ]
    if count := panel.count_references(matrix):
        is_counts = matrix.preprocessing.transform.definition.is_per_million
        divisor = "the panel's sum, most of which they made up" if is_counts else "their mean"
        sentences.append(
            f"It included {format_count(count, 'abundant, stable reference gene')}, "
            f"and each sample was normalised by {divisor}."
        )
    return sentences


def _get_model_matrix(matrix: Matrix, model: EnsembleModel, is_count_panel: bool) -> tuple[Matrix, Ints]:
    """Return a matrix that contains the model's genes with its normalisation, and their columns."""
    if is_count_panel:
        return build_panel_matrix(matrix, model.genes[None]), np.arange(len(model.genes))
    return matrix, model.genes


def _compute_test_logits(matrix: Matrix, fold: Folds, model: EnsembleModel, is_count_panel: bool) -> Floats:
    """Return the logits (T, C) of the test rows of a batch of one."""
    model_matrix, columns = _get_model_matrix(matrix, model, is_count_panel)
    values = take_submatrix(model_matrix.values, fold.test[0], columns)
    if (incomplete := model_matrix.mask_columns[columns] >= 0).any():
        values[:, incomplete] = model_matrix.get_block(fold, columns[incomplete]).take_test_rows()[0]
    values += model_matrix.offsets[columns] - model.means
    return values @ (model.effects / model.deviations).T + model.intercepts
