"""The labels and help texts of the options that the web interface offers."""

from typing import NamedTuple


class Label(NamedTuple):
    text: str
    help: str = ""


SCALE_LABELS = {
    "counts": "Read counts",
    "tpm": "TPM or FPKM",
    "intensity": "Array intensities",
    "ratio": "Ratios, not logged",
    "log": "Log values, log ratios or z-scores",
    "ct": "Ct, ΔCt or ΔΔCt",
}
# The answers to the question that follows calls of gene-centred values.
CENTERED_SCALE_LABELS = {
    "log": "Log ratios or z-scores against a mixed set of samples: higher means more RNA",
    "ct": "ΔΔCt against a mixed set of samples: higher means less RNA",
}
LABELS = {
    "biopsy_site": Label("Biopsy site", "For a metastasis: the organ that the tissue was taken from."),
    "cohort_name": Label("Cohort's name", "As reports and messages show it."),
    "cohort_label_column": Label(
        "Cohort's class column", "The column of this cohort's sheet with the classes."
    ),
    "labels": Label("Sample sheet", "A table with a row for each sample and a column with its class."),
    "label_column": Label("Class column", "The column with the classes that you want to predict."),
    "group_column": Label(
        "Patient column", "A patient's samples are tested together, which prevents leakage."
    ),
    "batch_column": Label("Batch column", "The site, plate or run. It is tested for confounding."),
    "scale": Label("Kind of values", "Correct this if the values were misjudged."),
    "drop": Label("Classes to leave out", "A class needs at least 3 samples."),
    "merge": Label("Classes to merge", "One on each line, as in ALL=B-ALL,T-ALL."),
    "measure": Label("Measure", "Where a file has several, such as counts and TPM: the one to read."),
    "sample_name": Label("Sample's name", "For a single sample. Left empty, the name of its file."),
    "priors": Label(
        "How common the classes are",
        "Left empty, all count as equally common. Or give fractions, as in AML=0.2,ALL=0.8.",
    ),
    "id_column": Label(
        "Sample id column", "The sheet's column with the ids that the expression values have."
    ),
    "genes_in": Label("Genes are in", "Whether the table has a row or a column for each gene."),
    "decimal": Label("Decimal mark"),
    "worksheet": Label(
        "Worksheet with the values", "For Excel workbooks. Left empty, the first with a table."
    ),
    "label_worksheet": Label("Worksheet with the classes"),
    "label_pattern": Label(
        "Class pattern", "A regular expression that finds the class in its column or in the id."
    ),
    "group_pattern": Label("Patient pattern", "The same for the patient."),
    "gene_map": Label("Table of probes", "For arrays: a table that gives each probe's gene."),
    "name": Label("Name", "You will find it again under this name."),
    "description": Label("What the model is for", "A sentence or two, shown on each patient's page."),
    "normal_class": Label(
        "Normal tissue", "The class, if any, that is no tumour. It helps to spot diluted tumours."
    ),
    "classes": Label(
        "Possible classes", "If only some of the model's classes can occur, list them, as in LUAD,LUSC."
    ),
    "max_genes": Label("Largest gene panel", "Give a number if your assay can measure only that many genes."),
    "require_genes": Label(
        "Genes that the panel must have",
        "As in ESR1,ERBB2. They must not have been picked with these samples.",
    ),
    "exclude_genes": Label(
        "Genes to leave out", "Such as those that your assay cannot measure, separated by commas."
    ),
    "permutations": Label(
        "Permutations for a p-value",
        "Repeats the work with shuffled classes, to test the result against chance. 99 is enough for a first look.",
    ),
    "covariate": Label(
        "Clinical columns", "Tick columns such as age or grade, to see what the genes add to them."
    ),
    "parent_column": Label(
        "Parent column", "A coarser class, such as the organ, to fall back on when in doubt."
    ),
    "scales": Label("Kind of values in each cohort", "In their order, as in counts,log."),
    "learning_curve": Label(
        "Would more samples help?", "Also estimates the error of smaller and larger studies."
    ),
    "prevalence": Label("Prevalence in the clinic", "For predictive values. Give fractions, as in AML=0.05."),
    "specificity": Label(
        "Specificity needed", "For two classes, such as 0.95. The threshold is set to reach it."
    ),
    "sensitivity": Label("Sensitivity needed", "The same, for sensitivity."),
    "positive": Label("Positive class", "The class that sensitivity and specificity refer to."),
    "method": Label(
        "Method", "The automatic model suits most studies. The others are from published papers."
    ),
    "cv": Label(
        "Folds", "Each of so many parts of the samples is tested once. Write loo to test one at a time."
    ),
    "genes_from": Label(
        "Samples from the future assay", "The model then uses only genes that these samples have."
    ),
    "reference": Label(
        "Reference samples", "Other samples from the same laboratory and platform as the new ones."
    ),
    "reference_labels": Label("Classes of the reference", "A sample sheet for the reference samples."),
    "adapt": Label(
        "Rescale by these samples",
        "Learns how the platform differs from the new samples themselves. A few change little.",
    ),
    "class_map": Label("Other names for classes", "One on each line: the sheet's name=the model's name."),
}
