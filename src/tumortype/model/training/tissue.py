"""Fit the tissue signatures of a model's classes."""

from typing import TYPE_CHECKING

import numpy as np

from tumortype.model.ready import build_tissue_reference
from tumortype.model.tissue import TissueSignatures, is_human_transcriptome
from tumortype.numerics.class_model.fitting import fit_class_model
from tumortype.numerics.class_model.model import ClassModel

if TYPE_CHECKING:
    from tumortype.validation import Evaluation


def fit_tissue_signatures(evaluation: Evaluation, class_model: ClassModel) -> TissueSignatures | None:
    """Return None unless the values are levels of human gene expression.

    `class_model` is that of the evaluation. A panel's has too few genes, so one of all genes is fitted in its place.
    """
    study = evaluation.study
    if not study.named or not is_human_transcriptome(gene_ids := study.gene_ids.astype(str)):
        return None
    if evaluation.method and evaluation.method.panel_limit:
        is_training = np.ones(len(study.labels), dtype=bool)
        class_model = fit_class_model(evaluation.matrix, study.labels, is_training, len(study.classes))
    return TissueSignatures.fit(class_model, build_tissue_reference(gene_ids[class_model.gene_indices]))
