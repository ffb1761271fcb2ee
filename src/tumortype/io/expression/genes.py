"""Give each gene one column: merge repeated ids and transcripts, and drop empty ids."""

import heapq
import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from tumortype.findings import Finding
from tumortype.scales.definitions import SCALE_TABLE
from tumortype.scales.inference import infer_scale

type MergeRule = Literal["max", "sum"]
REPEATED_GENES: MergeRule = "max"
# A name in GENCODE's transcript FASTA: transcript, gene, two Havana ids, transcript name, gene name.
_GENCODE_NAME = re.compile(r"ENS[A-Z]*T\d[^|]*\|(ENS[A-Z]*G\d[^|]*)(?:\|[^|]*\|[^|]*\|[^|]*(\|[^|]+))?")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(
    rf"\d\d?[-./ ]{_MONTH}([-./ ]\d+)?|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d( [\d:]+)?"
    r"|\d\d?[./]\d\d?[./]\d{4}|\d\d?/\d\d?/\d\d",
    re.IGNORECASE,
)


def merge_repeated_genes(expression: pd.DataFrame) -> pd.DataFrame:
    """Give each gene id one column, which holds each sample's maximum among the repeats.

    The rule uses one sample at a time, so nothing leaks between folds. It keeps counts integral, and commutes with
    taking logs. Missing values are ignored.

    >>> merge_repeated_genes(pd.DataFrame([[1.0, 5.0, 3.0]], columns=["a", "b", "a"]))
         a    b
    0  3.0  5.0
    """
    if expression.columns.is_unique:
        return expression
    return merge_columns(expression, expression.columns.tolist(), REPEATED_GENES)


def merge_columns(
    expression: pd.DataFrame, genes: Sequence[str | None] | np.ndarray, rule: MergeRule
) -> pd.DataFrame:
    """Merge the columns that share an entry of `genes`, and drop those with None. Missing values are ignored."""
    codes, distinct_genes = pd.factorize(np.array(genes, dtype=object))
    groups = pd.DataFrame(expression.to_numpy(dtype=np.float64).T, copy=False).groupby(codes)
    merged = groups.max() if rule == "max" else groups.sum(min_count=1)
    values = merged.to_numpy(copy=True)[len(merged) - len(distinct_genes) :]
    return pd.DataFrame(values.T, expression.index, distinct_genes.tolist(), copy=False)


def choose_transcript_rule(
    expression: pd.DataFrame, scale: str | None, *, may_be_probes: bool = False
) -> MergeRule:
    """Return `sum` if the values add up over a gene's transcripts. Logs and probe intensities do not."""
    scale = scale or infer_scale(expression.to_numpy()).scale
    is_additive = scale in ("counts", "tpm") if may_be_probes else not SCALE_TABLE[scale].is_logarithmic
    return "sum" if is_additive else "max"


def deduplicate_genes(
    expression: pd.DataFrame, scale: str | None, *, has_additive_rows: bool
) -> tuple[pd.DataFrame, MergeRule, list[Finding]]:
    """Return `expression` with distinct, non-empty gene ids, the rule that merged repeats, and what was changed."""
    codes, distinct_ids = pd.factorize(expression.columns.to_numpy(dtype=object))
    counts, rule, findings = np.bincount(codes, minlength=len(distinct_ids)), REPEATED_GENES, []
    is_unnamed = distinct_ids == ""
    # A date starts with a digit or with a month's abbreviation, so nearly all ids skip the pattern.
    if dates := [
        gene for gene in distinct_ids if (gene[:1].isdigit() or gene[3:4] == "-") and _DATE.fullmatch(gene)
    ]:
        findings.append(
            Finding("genes_as_dates", level="warning", gene_count=len(dates), genes=sorted(dates))
        )
    if unnamed_count := int(counts[is_unnamed].sum()):
        findings.append(Finding("genes_without_id", level="warning", row_count=unnamed_count))
    if repeated := distinct_ids[(counts > 1) & ~is_unnamed].tolist():
        rule = choose_transcript_rule(expression, scale) if has_additive_rows else rule
        code = "transcripts_summed" if rule == "sum" else "repeated_genes"
        findings.append(Finding(code, gene_count=len(repeated), genes=heapq.nsmallest(5, repeated)))
    if unnamed_count or repeated:
        expression = merge_columns(expression, np.where(is_unnamed, None, distinct_ids)[codes], rule)
    return expression, rule, findings


def extract_gencode_genes(transcripts: list[str]) -> list[str] | None:
    """Return each transcript's gene as `ENSEMBL|SYMBOL`, or None unless they have GENCODE's names."""
    if not any(map(_GENCODE_NAME.match, transcripts[:: len(transcripts) // 10 + 1])):
        return None
    return [
        match[1] + (match[2] or "") if (match := _GENCODE_NAME.match(name)) else name for name in transcripts
    ]
