"""`train`: evaluate a method, and build the model from that one run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Unpack

import numpy as np
import pandas as pd

from tumortype.checks.dataset import Dataset, is_combined
from tumortype.checks.pipeline import require_known_direction
from tumortype.cohort import Cohort
from tumortype.cohort.ids import find_class
from tumortype.errors import InputError
from tumortype.model.inputs import deduplicate_genes
from tumortype.model.model import Model
from tumortype.model.normal_classes import find_normal_classes
from tumortype.model.training.assembly import build_state
from tumortype.validation.arguments import (
    Data,
    EvaluationOptions,
    MethodLike,
    PerSample,
    accept_method_first,
    resolve_column_names,
)


@accept_method_first("estimator")
def train(
    X: Data,
    y: PerSample = None,
    groups: PerSample = None,
    *,
    estimator: MethodLike = None,
    genes_from: Any = None,
    coverage: float = 0.9,
    normal_class: Any = None,
    class_names: Mapping[Any, str] | None = None,
    tissue_check: bool = True,
    name: str | None = None,
    description: str | None = None,
    **resampling: Unpack[EvaluationOptions],
) -> Model:
    """Evaluate a method, fit it to all samples, and calibrate it on the held-out predictions.

    Parameters
    ----------
    X, y, groups
        As for `evaluate`. An array has no gene ids, so its model takes genes by position.
    estimator
        One of our classifiers, a pipeline of our steps, or a name as in `named_method`. By default, the
        automatic model. It may also come first, before the data.
    genes_from
        Train only on the genes that this also has: a file, a `Cohort`, a DataFrame, one sample or a list of ids.
        They must not have been chosen with these samples' labels.
    coverage
        The fraction of each class's samples whose `candidates` should include that class.
    normal_class
        The class, or a list of those, that is normal tissue. A tumour that is diluted with it is then reported with
        its tumour fraction. By default, classes with a name such as `normal` or `non-tumour`; `none` turns that off.
    class_names
        The full names that reports show for some classes, such as `{"LUAD": "Lung adenocarcinoma"}`.
    tissue_check
        Whether a model of human gene expression flags samples that resemble another tissue than its classes.
    name, description
        The model's name and purpose, which each sample's report shows.
    resampling
        The keywords of `evaluate`, such as `cv`, `batches`, `parents`, `permutations`, `seed` and `n_jobs`.
        With `specificity` or `sensitivity`, the model stores that threshold and calls by it.

    Returns
    -------
    Model
        Ready to predict and to save. Its `evaluation` has the error to expect, and its `unlabelled_calls` the calls
        of the samples that had no label.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X, y = rng.normal(size=(42, 30)), np.tile(["a", "b"], 21)
    >>> X[y == "b", :5] += 3
    >>> train(X[:40], y[:40], estimator="pls-lda").predict(X[40:])["predicted"].tolist()
    ['a', 'b']
    """
    from tumortype.validation import evaluate

    if not isinstance(coverage, Real) or not 0.5 <= float(coverage) < 1:
        raise InputError("invalid_coverage", coverage=coverage)
    if resampling.get("scheme", "A2") != "A2":
        raise InputError("training_scheme")
    if resampling.get("specificity") is not None and resampling.get("sensitivity") is not None:
        raise InputError("two_thresholds")
    estimator = _resolve_estimator(estimator, is_multi_cohort=is_combined(X))
    X, y, groups = resolve_column_names(X, y, groups)
    expression = X.expression if isinstance(X, Cohort) else X
    if isinstance(expression, pd.DataFrame):
        expression = deduplicate_genes(expression)
    data = replace(X, expression=expression) if isinstance(X, Cohort) else expression
    labels = X.labels if y is None and isinstance(X, Cohort) else y
    if labels is not None and np.ndim(labels) and (normal_class is not None or class_names):
        # A misspelt class name fails before the evaluation, not after it.
        _annotate_classes(
            pd.Series(np.ravel(labels), dtype=object).dropna().unique(), normal_class, class_names
        )
    evaluation = evaluate(data, y, groups, estimator=estimator, genes_from=genes_from, **resampling)
    study = evaluation.study
    require_known_direction(study.data)
    state, fingerprints = build_state(
        evaluation,
        float(coverage),
        X.published if isinstance(X, Cohort) else (),
        tissue_check=tissue_check,
        name=str(name or ""),
        description=str(description or ""),
        **_annotate_classes(study.classes, normal_class, class_names),
    )
    model = Model(state, fingerprints, evaluation)
    if len(study.labels) < study.data.input_shape[0]:
        dataset = Dataset.from_input(data, y)
        if (
            is_unlabelled := ~pd.Series(dataset.labels, dtype=object).isin(state.class_labels).to_numpy()
        ).any():
            table = pd.DataFrame(
                dataset.values[is_unlabelled], dataset.sample_ids[is_unlabelled], dataset.gene_ids
            )
            model.unlabelled_calls = model.predict(table)
    return model


def _annotate_classes(
    classes: Sequence[Any] | np.ndarray, normal_class: Any, class_names: Mapping[Any, str] | None
) -> dict[str, Any]:
    """Return the state's fields `is_normal` and `display_names`."""
    display_names = list(map(str, classes))
    for label, text in dict({} if class_names is None else class_names).items():
        if (code := find_class(label, classes)) is None:
            raise InputError("unknown_display_class", name=label, classes=sorted(map(str, classes)))
        display_names[code] = str(text)
    return {"is_normal": find_normal_classes(classes, normal_class), "display_names": display_names}


def _resolve_estimator(estimator: Any, *, is_multi_cohort: bool) -> Any:
    """Validate `estimator`. For several cohorts, the automatic model's settings go to the portable method."""
    from tumortype.estimators.auto import AutoClassifier
    from tumortype.estimators.factory import DEFAULT_METHOD, PORTABLE_METHOD, named_method
    from tumortype.estimators.pipelines import BatchedPipeline

    if estimator in (None, DEFAULT_METHOD, PORTABLE_METHOD):
        return estimator
    if is_multi_cohort and isinstance(estimator, AutoClassifier):
        defaults = AutoClassifier().get_params()
        settings = {
            name: value for name, value in estimator.get_params().items() if value is not defaults[name]
        }
        return named_method(PORTABLE_METHOD, **settings)
    if not BatchedPipeline.from_estimator(
        named_method(estimator) if isinstance(estimator, str) else estimator
    ):
        raise InputError("estimator_not_storable")
    if is_multi_cohort and not getattr(estimator, "spans_platforms", False):
        raise InputError("estimator_not_portable")
    return estimator
