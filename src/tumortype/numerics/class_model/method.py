"""The regression on the class means as a `Method`."""

from dataclasses import dataclass, replace

import numpy as np

from tumortype.arrays import Floats, Ints, divide_or_zero
from tumortype.errors import InputError
from tumortype.numerics.batch.folds import Folds
from tumortype.numerics.batch.matrix import Matrix
from tumortype.numerics.class_model.calibration import fit_calibrated_model
from tumortype.numerics.class_model.fitting import get_log_values
from tumortype.numerics.class_model.model import ClassModel
from tumortype.numerics.class_model.panel import select_consistent_genes
from tumortype.numerics.class_model.regression import ClassRegression, get_regression
from tumortype.numerics.class_model.scoring import compute_logits
from tumortype.numerics.classifiers.heads import LinearHead, Priors, compute_log_priors
from tumortype.numerics.description import RunSummary
from tumortype.numerics.method import FittedModel, FoldResults, Method

DESCRIPTION = (
    "Class means and a low-rank within-class covariance were estimated. Each sample was normalised to the training "
    "distribution of its genes (a weighted mean of quantile normalisation and z-scoring), winsorised at two moderated "
    "SDs beyond the class means, and regressed on those means by generalised least squares with a ridge penalty. "
    "Gene-wise platform offsets were treated as noise, and a constant and the mean training profile as nuisance "
    "factors. Coefficients were averaged over marker sets of each class's 10, 30, 100 and 300 highest and lowest "
    "genes, and the largest gave the class."
)


@dataclass(frozen=True)
class Portable(Method):
    """Fit a `ClassModel`, and score each held-out sample as if it came from another platform."""

    priors: Priors = "equal"
    seed: int = 0
    max_genes: int | None = None

    def fit_class_model(self, matrix: Matrix, fold: Folds) -> ClassModel:
        """Fit the calibrated model of the training rows of one `fold`."""
        panel = None
        if self.max_genes is not None:
            panel = select_consistent_genes(matrix, fold.labels[0], fold.train[0], self.max_genes)
        return fit_calibrated_model(matrix, fold, seed=self.seed, gene_indices=panel)[0]

    def cross_validate(self, matrix: Matrix, folds: Folds, *, argmax_only: bool = False) -> FoldResults:
        logits = np.repeat(compute_log_priors(self.priors, folds)[:, None], folds.test.shape[1], axis=1)
        is_selected = np.zeros((len(folds), matrix.n_genes), dtype=bool)
        for index, test_rows in enumerate(folds.test):
            model, rows = self.fit_class_model(matrix, folds[index : index + 1]), test_rows[test_rows >= 0]
            values = get_log_values(matrix, rows, model.gene_indices)
            logits[index, : len(rows)] += compute_logits(model, values)
            if len(model.gene_indices) and not argmax_only:
                is_selected[index, model.gene_indices] = get_regression(
                    model, np.arange(values.shape[1])
                ).weights.any(axis=0)
        totals = {"selected": is_selected.sum(axis=0, dtype=float)}
        return FoldResults(logits, is_selected.sum(axis=1), gene_totals=totals)

    def fit(self, matrix: Matrix, labels: Ints, n_classes: int) -> FittedModel:
        full_fold = Folds.from_labels(labels, n_classes)
        model = self.fit_class_model(matrix, full_fold)
        return _build_linear_model(model, matrix, compute_log_priors(self.priors, full_fold)[0])

    def estimate_fold_bytes(self, matrix: Matrix, n_classes: int) -> int:
        # Folds run sequentially, so this is the working memory of one fold.
        return 8 * 4 * (min(matrix.n_samples, 300) + 4 * n_classes) * matrix.n_genes

    def describe_steps(self, run: RunSummary) -> list[str]:
        pooling = "Class differences were estimated within cohorts."
        panel = (
            f"A panel of {self.max_genes} genes was selected greedily, by each gene's smallest standardised difference "
            "between two classes in any training cohort."
        )
        return [
            *[panel] * (self.max_genes is not None),
            DESCRIPTION,
            *[pooling] * (run.matrix.cohorts is not None),
            f"The folds used {run.describe_gene_counts()}.",
        ]

    @property
    def panel_limit(self) -> int | None:
        return self.max_genes

    def with_panel_limit(self, size: int) -> Portable:
        return replace(self, max_genes=size)

    @property
    def is_slow_to_permute(self) -> bool:
        return True

    @property
    def assumed_priors(self) -> Priors:
        return self.priors


def _build_linear_model(model: ClassModel, matrix: Matrix, log_priors: Floats) -> FittedModel:
    """Return the regression on all genes as a linear classifier of samples that are on the training scale."""
    if not model.effects.any():
        raise InputError("no_usable_genes")
    regression = ClassRegression(model)
    is_marker = regression.weights.any(axis=0)
    markers = model.select_genes(is_marker)
    stds = np.sqrt(np.where(markers.total_variances > 0, markers.total_variances, 1))
    effects = regression.mean_logit_slope * regression.weights[:, is_marker] * stds
    norms, transform = np.linalg.norm(effects, axis=0), matrix.preprocessing.transform
    return FittedModel(
        transform=transform,
        library=np.arange(matrix.n_genes) if transform.definition.is_per_million else None,
        genes=markers.gene_indices,
        medians=markers.profile,
        means=markers.profile,
        deviations=stds,
        rotation=effects,
        head=LinearHead(np.eye(len(effects))[None], log_priors[None]),
        gene_statistics={"importance": divide_or_zero(norms, norms.sum()), "effect": effects},
    )
