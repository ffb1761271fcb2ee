import numpy as np
import pandas as pd
import pytest

import tumortype as tt
from tumortype.numerics.batch.folds import Folds
from tumortype.numerics.batch.matrix import Matrix, Preprocessing

IS_CLASS_B = np.arange(60) % 2 == 1
LABELS = np.where(IS_CLASS_B, "b", "a")


def make_proteins(seed=0, genes=300, std=0.8):
    rng = np.random.default_rng(seed)
    values = rng.normal(np.linspace(20, 28, genes), std, (60, genes))
    return pd.DataFrame(values, [f"S{seed}_{n}" for n in range(60)], [f"P{n}" for n in range(genes)])


def mask_in_class_b(table, names, missing_fraction=0.1):
    table = table.mask(np.random.default_rng(1).random(table.shape) < missing_fraction)
    table.loc[IS_CLASS_B, names] = np.nan
    return table


def find_markers(table):
    matrix = Matrix.prepare(table.to_numpy(), Preprocessing(detect_absence_markers=True))
    return list(
        table.columns[
            matrix.compute_imputed_values(
                Folds.from_labels(IS_CLASS_B.astype(int), 2), np.arange(table.shape[1])
            )[1]
        ]
    )


@pytest.mark.parametrize(("genes", "missing_fraction"), [(300, 0.1), (300, 0), (12, 0)])
def test_a_low_abundance_protein_missing_in_one_class_is_a_marker(genes, missing_fraction):
    assert find_markers(mask_in_class_b(make_proteins(genes=genes), ["P1"], missing_fraction)) == ["P1"]


@pytest.mark.parametrize("std", [0.1, 0.8])
@pytest.mark.parametrize(("deep", "shallow"), [(0.35, 0.45), (0, 0.05), (0.1, 0.4)])
def test_a_higher_detection_limit_creates_no_marker(deep, shallow, std):
    table = make_proteins(std=std)
    table = table.mask(table.rank(axis=1, pct=True).le(np.where(IS_CLASS_B, shallow, deep), axis=0))
    assert find_markers(table) == []
    table.loc[IS_CLASS_B, "P280"] = np.nan
    assert find_markers(table) == ["P280"]


def test_a_fold_learns_nothing_from_its_held_out_rows():
    table, train = mask_in_class_b(make_proteins(), ["P100"]), np.arange(60) >= 10
    fold = Folds(IS_CLASS_B.astype(int)[None], np.zeros(1, int), train[None], np.arange(10)[None], 2)

    def impute_training_rows(values):
        matrix = Matrix.prepare(values, Preprocessing(detect_absence_markers=True))
        return (matrix.get_block(fold, slice(None)).get_imputed_values(0) + matrix.offsets)[train]

    changed = table.to_numpy(copy=True)
    changed[:10] = make_proteins(5).iloc[:10] - 30
    np.testing.assert_allclose(impute_training_rows(changed), impute_training_rows(table.to_numpy()))
    assert impute_training_rows(changed)[1, 100] < table["P100"].min() - 1


def test_the_default_method_finds_the_markers():
    result = tt.evaluate("auto", mask_in_class_b(make_proteins(), ["P40", "P150", "P260"]), LABELS, repeats=1)
    assert result.balanced_error < 0.05
    assert set(result.genes.index[:3]) == {"P40", "P150", "P260"}


def test_a_saved_model_treats_a_missing_value_but_not_a_missing_column_as_absence(tmp_path):
    names = [f"P{n}" for n in range(120, 300, 20)]
    estimator = tt.AutoClassifier(scale="log")
    tt.train(mask_in_class_b(make_proteins(), names), LABELS, estimator=estimator, repeats=1).save(
        tmp_path / "model.ttm"
    )
    model, test_table = (
        tt.load(tmp_path / "model.ttm"),
        mask_in_class_b(make_proteins(1), names, missing_fraction=0.02),
    )
    calls = model.predict(test_table)
    assert (calls["predicted"] == LABELS).mean() > 0.95
    assert ((calls["route"] == "direct") & (calls.filter(regex="^p_").max(axis=1) > 0.8)).mean() > 0.9
    assert (calls["status"] == "confident").mean() >= 0.85
    assert model.predict(test_table.iloc[1])["predicted"].item() == "b"
    calls_without_gene = model.predict(test_table.drop(columns="P200"))
    assert (calls_without_gene["missing_weight"] > calls["missing_weight"]).all()
    # The portable route has no absence markers.
    is_compared = ~IS_CLASS_B & (calls["route"] == "direct") & (calls_without_gene["route"] == "direct")
    assert is_compared.sum() >= 0.9 * (~IS_CLASS_B).sum()
    has_increased = calls_without_gene["p_b"] > calls["p_b"]
    assert (has_increased == test_table["P200"].notna())[is_compared].all()
