"""Train the ready models, measure them, and write their cards: `python -m benchmarks.ready_models`."""

import argparse
import json
from pathlib import Path
from typing import Any

import pandas as pd

import tumortype as tt
from benchmarks.ready_models import accuracy
from benchmarks.ready_models.recipe import RECIPES
from benchmarks.ready_models.speed import time_commands
from benchmarks.ready_models.tissues import call_tissue_pairs
from tumortype.data.models import MODEL_TITLES, PANCANCER, get_ready_model_path
from tumortype.ready_models.cards import VALIDATION_FILE, format_card, format_table

MANUAL_PAGE = Path(__file__).parents[2] / "docs/validation/ready-models.md"
MARKER = "<!-- The benchmark writes the rest of this page. -->"


def measure_models() -> dict[str, Any]:
    pancancer = tt.load(PANCANCER)
    results = {PANCANCER: accuracy.summarize_calls(pancancer, accuracy.call_external_samples(pancancer))}
    for name, tests in accuracy.SUBTYPE_TESTS.items():
        model = tt.load(name)
        results[name] = accuracy.summarize_calls(model, accuracy.call_subtype_samples(model, tests))
    return results


def list_figures(results: dict[str, Any], pairs: pd.DataFrame) -> list[list[str]]:
    """Return the headline figures. Each is a mean over cohorts, or over pairs of a model and a cohort."""
    cohorts = pd.DataFrame(results[PANCANCER]["cohorts"])
    means, primaries = cohorts.groupby("kind").mean(numeric_only=True), cohorts[cohorts["kind"] == "primary"]
    same_tissue_pairs, other_tissue_pairs = pairs[pairs["is_same_tissue"]], pairs[~pairs["is_same_tissue"]]
    figures = {
        "Primary tumours: right": means.at["primary", "accuracy"],
        "- in the cohorts that did not choose the design": primaries["accuracy"][
            ~primaries["chose_design"]
        ].mean(),
        "Primary tumours: confident": means.at["primary", "confident"],
        "- wrong among those": means.at["primary", "confident_wrong"] / means.at["primary", "confident"],
        "Metastases: right": means.at["metastasis", "accuracy"],
        "- with the biopsy site": means.at["metastasis with site", "accuracy"],
        "Types that TCGA lacks: confident": means.at["unseen", "confident"],
        "Normal tissue: confidently a tumour, in the worst cohort": cohorts["confident_wrong"][
            cohorts["kind"] == "normal"
        ].max(),
        **{f"`{name}`: balanced error": 1 - results[name]["accuracy"] for name in accuracy.SUBTYPE_TESTS},
        "Another organ's samples: confident": other_tissue_pairs["confident"].mean(),
        f"- in the worst of {len(other_tissue_pairs)} pairs": other_tissue_pairs["confident"].max(),
        "The model's own organ: confident": same_tissue_pairs["confident"].mean(),
        "- without the tissue check": same_tissue_pairs["confident_without_check"].mean(),
    }
    return [[name, f"{value:.1%}"] for name, value in figures.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--train",
        nargs="*",
        choices=RECIPES,
        default=RECIPES,
        help="the models to train; none to only measure",
    )
    for name in parser.parse_args().train:
        # `save` would also write the training samples' fingerprints.
        get_ready_model_path(name).write_bytes((model := RECIPES[name]()).to_bytes())
        print(name, model, flush=True)
    VALIDATION_FILE.write_text(json.dumps(results := measure_models(), indent=1) + "\n")
    pairs = call_tissue_pairs()
    print(pairs[pairs["is_same_tissue"] | (pairs["confident"] > 0)].round(2).to_string())
    figures = list_figures(results, pairs)
    figures += [[title, f"{seconds:.1f} s"] for title, seconds in time_commands()]
    print(table := format_table(["Figure", "Result"], figures))
    introduction = MANUAL_PAGE.read_text("utf-8").partition(MARKER)[0]
    MANUAL_PAGE.write_text(
        "\n\n".join([introduction + MARKER, table, *map(format_card, MODEL_TITLES)]) + "\n", "utf-8"
    )


if __name__ == "__main__":
    main()
