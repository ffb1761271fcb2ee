"""Time `tumortype classify` on one tumour, written as full-size files of STAR and Salmon, and the demo."""

import subprocess
import sys
import tempfile
import timeit
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from tumortype.data import DEMO

GENE_COUNT, TRANSCRIPTS_PER_GENE, RUN_COUNT = 60_000, 4, 5


def write_pipeline_files(directory: Path) -> dict[str, Path]:
    """Write the demo's first tumour under Ensembl ids, padded with undetected genes."""
    counts = pd.read_csv(DEMO / "tumors.tsv.gz", sep="\t", index_col=0).iloc[:, 0]
    counts.index = counts.index.str.partition("|").get_level_values(2)
    genes = pd.read_csv(DEMO.parent / "hgnc/genes.tsv.gz", sep="\t", dtype=str).dropna(subset="ensembl")
    counts = genes["entrez"].map(counts).fillna(0).astype(int).set_axis(genes["ensembl"])
    padding = [f"ENSG{number:011}" for number in range(400_000, 400_000 + GENE_COUNT - len(counts))]
    counts = counts.reindex([*counts.index, *padding], fill_value=0)
    summary = pd.Series(1000, ["N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"])
    star = pd.concat([summary, counts])
    paths = {"STAR": directory / "ReadsPerGene.out.tab", "Salmon": directory / "quant.sf"}
    pd.concat([star, star // 2, star // 2], axis=1).to_csv(paths["STAR"], sep="\t", header=False)
    reads = counts.repeat(TRANSCRIPTS_PER_GENE) / TRANSCRIPTS_PER_GENE
    names = [
        f"ENST{number:011}.1|{gene}.1|-|-|-|-|2000|protein_coding|" for number, gene in enumerate(reads.index)
    ]
    columns = {
        "Length": 2000,
        "EffectiveLength": 1800.5,
        "TPM": np.round(1e6 * reads / reads.sum(), 6),
        "NumReads": reads,
    }
    pd.DataFrame(columns).set_axis(names).to_csv(paths["Salmon"], sep="\t", index_label="Name")
    return paths


def time_commands() -> Iterator[tuple[str, float]]:
    """Yield each command's title and its fastest run's wall time in seconds. The first shows the machine's speed."""
    with tempfile.TemporaryDirectory() as directory:
        output_options = ["--out", Path(directory, "output"), "--overwrite"]
        commands = {"Python's `import pandas`, for scale": ["-c", "import pandas"]}
        for tool, path in write_pipeline_files(Path(directory)).items():
            arguments = ["-m", "tumortype", "classify", path, *output_options]
            commands[f"`classify` on one {tool} file, with its page"] = arguments
        commands["The demo"] = ["-m", "tumortype", "demo", "--out", Path(directory, "demo"), "--overwrite"]
        for title, arguments in commands.items():
            run_command = partial(
                subprocess.run, [sys.executable, *arguments], check=True, capture_output=True
            )
            yield title, min(timeit.repeat(run_command, number=1, repeat=RUN_COUNT))
