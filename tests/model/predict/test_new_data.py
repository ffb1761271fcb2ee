"""Genes, units and missing values of new data."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import tumortype as tt
from tests.assertions import get_finding, raises_input_error
from tests.model.studies import assert_same_calls, get_probabilities, list_finding_kinds, make_study
from tumortype.model import chunks


def get_rejection(calls, row=0):
    """Return the reason why the sample in `row` did not take the direct route."""
    return next(flag.values["reason"] for flag in calls.sample_flags[row] if flag.code == "portable.sample")


@pytest.fixture(scope="module")
def automatic_count_model(counts):
    return tt.train(counts.X, counts.y, repeats=1)


def test_ordinary_samples_get_correct_confident_calls(model, logged):
    calls = model.predict(logged.new)
    assert calls.status_counts["confident"] > 0.8 * len(calls)
    assert (calls["predicted"] == logged.truth).mean() > 0.9
    assert calls.validation is None
    assert not calls["in_training"].any()


def test_extra_genes_change_nothing(model, logged, count_model, counts):
    for trained, new in ((model, logged.new), (count_model, counts.new)):
        changed = new.iloc[:, ::-1].assign(extra=1e7, remark="text")
        assert pd.DataFrame(trained.predict(changed)).equals(pd.DataFrame(trained.predict(new)))


def test_chunk_size_changes_nothing(model, logged, monkeypatch):
    new = logged.new.copy()
    new.iloc[0], new.iloc[1, :60], new.iloc[2, 100], new.iloc[40, 0] = (
        2 ** new.iloc[0],
        np.nan,
        np.nan,
        -np.inf,
    )
    expected = model.predict(new)
    assert expected["route"].head(3).tolist() == ["portable", "portable", "direct"]
    monkeypatch.setattr(chunks, "_CHUNK_ELEMENT_COUNT", 1)
    assert_same_calls(model.predict(new), expected)


def test_unmatched_gene_ids_are_rejected_with_examples(model, logged):
    with raises_input_error("no_model_genes", input_genes=["7000", "7001", "7002", "7003", "7004"]):
        model.predict(logged.new.set_axis(range(7000, 7150), axis=1))
    with raises_input_error("no_model_genes.transposed"):
        model.predict(logged.new.T)


@pytest.mark.parametrize(("training_suffix", "new_suffix"), [("", ".7"), (".3", ""), (".3", ".12")])
def test_ensembl_version_suffixes_are_matched(logged, training_suffix, new_suffix):
    def rename_genes(X, suffix):
        return X.rename(columns=lambda gene: f"ENSG00000000{gene[1:]}{suffix}")

    model = tt.train(rename_genes(logged.X, training_suffix), logged.y, estimator="pls-lda", repeats=1)
    calls = model.predict(rename_genes(logged.new, new_suffix))
    assert_same_calls(calls, model.predict(rename_genes(logged.new, training_suffix)))
    assert get_finding(calls.findings, "genes_matched_loosely").values["gene_count"] == 150


def test_missing_genes_of_low_weight_are_imputed_and_reported(model, logged):
    genes, medians = (
        model.genes.index[-20:],
        pd.Series(model.state.fitted.medians, model.state.genes[: len(model.genes)]),
    )
    calls, imputed = (
        model.predict(logged.new.drop(columns=genes)),
        model.predict(logged.new.assign(**medians[genes])),
    )
    is_direct = (calls["route"] == "direct") & (imputed["route"] == "direct")
    assert is_direct.mean() > 0.9
    assert np.allclose(get_probabilities(calls[is_direct]), get_probabilities(imputed[is_direct]))
    assert np.allclose(calls["missing_weight"], model.genes[genes].sum())
    assert (
        get_finding(calls.findings, "missing_genes").values["example"].values["flag"].values["missing_count"]
        == 20
    )


def test_many_missing_genes_of_low_weight_keep_the_direct_route():
    rng, labels = np.random.default_rng(0), np.arange(150) % 2
    X = pd.DataFrame(rng.normal(size=(150, 3)) @ rng.normal(size=(3, 200)) + rng.normal(0, 0.3, (150, 200)))
    X.iloc[:, :10] += 6 * labels[:, None]
    model = tt.train(X[:75], labels[:75], repeats=1)
    genes = model.genes.index[model.genes[::-1].cumsum()[::-1] < 0.15].astype(int)
    assert len(genes) > 100
    assert (model.predict(X[75:].drop(columns=genes))["route"] == "direct").mean() > 0.85


def test_logged_intensities_are_not_misread_as_values_at_the_floor():
    labels = np.arange(60) % 2
    X = 2 ** (np.random.default_rng(0).normal(5, 0.7, (60, 4)) + 2 * labels[:, None])
    calls = tt.train(X, labels, estimator=tt.named_method("dlda", scale="intensity"), repeats=1).predict(
        np.log2(X)
    )
    assert set(calls["route"]) == {"portable"}
    assert calls.status_counts["confident"] == 0
    assert get_finding(calls.findings, "weak_range_check").values["gene_count"] == 4


def test_missing_genes_of_high_weight_need_the_portable_route_or_genes_from(model, logged):
    new = logged.new.drop(columns=model.genes.index[:5])
    assert set(model.predict(new)["route"]) == {"portable"}
    calls = tt.train(logged.X, logged.y, genes_from=new, repeats=1).predict(new, labels=logged.truth)
    assert calls.validation.error < 0.25
    assert not calls["missing_weight"].any()


def test_missing_values_are_assessed_for_each_sample(model, logged):
    new = logged.new.head(3).copy()
    new.loc["s075", model.genes.index[:5]] = new.loc["s076", model.genes.index[-5:]] = np.nan
    calls = model.predict(new)
    assert calls["route"].tolist() == ["portable", "direct", "direct"]
    assert get_rejection(calls).code == "not_direct.missing_weight"
    assert get_finding(calls.findings, "missing_genes").values["sample_ids"] == ["s076"]


def test_missing_library_genes_count_by_their_fraction_of_the_reads(count_model, counts):
    genes = counts.X.drop(columns=count_model.genes.index).sum().sort_values(ascending=False).index
    calls, expected = count_model.predict(counts.new.drop(columns=genes[:4])), count_model.predict(counts.new)
    is_direct = (calls["route"] == "direct") & (expected["route"] == "direct")
    assert (
        get_finding(calls.findings, "missing_library").values["sample_count"]
        == (calls["route"] == "direct").sum()
        > 60
    )
    assert np.allclose(get_probabilities(calls[is_direct]), get_probabilities(expected[is_direct]), atol=0.03)
    new = counts.new.head(2).copy()
    new.loc["s075", genes[:30]] = np.nan
    calls = count_model.predict(new)
    assert calls["route"].tolist() == ["portable", "direct"]
    assert get_rejection(calls).code == "not_direct.missing_reads"


@pytest.mark.parametrize("scale", ["log", "counts"])
def test_panel_model_needs_only_its_panel(scale):
    data = make_study(scale)
    model = tt.train(data.X, data.y, estimator=tt.AutoClassifier(max_genes=8), repeats=1, panel_sizes=[])
    panel = data.new[model.genes.index]
    calls = model.predict(panel)
    assert_same_calls(calls, model.predict(data.new))
    assert calls.status_counts["confident"] > 0.7 * len(calls)
    assert set(model.predict(2**panel if scale == "log" else np.log2(panel + 1))["route"]) == {"portable"}


def test_screened_model_needs_only_its_genes_but_warns_of_weak_quality_control(logged):
    model = tt.train(logged.X, logged.y, estimator=tt.named_method("pls-lda", per_class=4), repeats=1)
    calls, complete = model.predict(logged.new[model.genes.index]), model.predict(logged.new)
    is_direct = (complete["route"] == "direct") & (calls["route"] == "direct")
    assert is_direct.mean() > 0.9
    assert np.allclose(get_probabilities(calls[is_direct]), get_probabilities(complete[is_direct]))
    assert calls.status_counts["confident"] > 0.8 * len(calls)
    assert get_finding(calls.findings, "weak_range_check").message in repr(calls)
    assert "weak_range_check" not in list_finding_kinds(complete)


def test_other_units_take_the_portable_route(model, count_model, logged, counts):
    for trained, new in ((model, counts.new), (count_model, logged.new)):
        calls = trained.predict(new, labels=logged.truth)
        assert set(calls["route"]) == {"portable"}
        assert calls.validation.error < 0.1
    assert get_rejection(calls).values["training_scale"] == "counts"


def test_declared_scale_converts_new_values(model, logged):
    calls, expected = model.predict(2**logged.new, scale="ratio"), model.predict(logged.new)
    assert_same_calls(calls[expected["route"] == "direct"], expected[expected["route"] == "direct"])
    with raises_input_error("unknown_prediction_scale", scale="auto"):
        model.predict(logged.new, scale="auto")


def test_model_of_counts_takes_cpm_and_log_cpm(automatic_count_model, counts):
    table = counts.new.assign(extra=np.arange(len(counts.new)) * 1e4)
    cpm, expected = table.div(table.sum(axis=1), axis=0) * 1e6, automatic_count_model.predict(counts.new)
    is_direct = expected["route"] == "direct"
    assert is_direct.mean() > 0.9
    for values, scale in ((cpm, "tpm"), (np.log2(cpm + 1), "log")):
        assert_same_calls(automatic_count_model.predict(values, scale=scale)[is_direct], expected[is_direct])


@pytest.mark.parametrize("max_genes", [None, 20])
def test_tpm_is_not_misread_as_counts_of_genes_of_unequal_length(counts, max_genes):
    model = tt.train(
        counts.X, counts.y, estimator=tt.AutoClassifier(max_genes=max_genes), repeats=1, panel_sizes=[]
    )
    rates = counts.new / np.random.default_rng(0).lognormal(0, 1, counts.new.shape[1])
    for scale in (None, "tpm"):
        calls = model.predict(rates.div(rates.sum(axis=1), axis=0) * 1e6, labels=counts.truth, scale=scale)
        assert (calls["route"] == "portable").mean() > 0.9
        assert calls.agreement.loc["confident", "disagrees"] <= 0.03 * len(calls)


def test_counts_of_a_few_genes_give_no_library_size(logged, counts):
    model = tt.train(logged.X, logged.y, estimator=tt.AutoClassifier(max_genes=5), repeats=1, panel_sizes=[])
    assert set(model.predict(counts.new[model.genes.index], scale="counts")["route"]) == {"portable"}


def test_salmon_counts_take_the_portable_route_of_a_log_model(model, counts, tmp_path):
    table = pd.DataFrame({"TPM": 0.5, "NumReads": counts.new.iloc[0]})
    table.to_csv(tmp_path / "P1.sf", sep="\t", index_label="Name")
    calls = model.predict(tt.read(tmp_path / "P1.sf"))
    assert calls[["route", "predicted"]].iloc[0].tolist() == ["portable", counts.truth.iloc[0]]


def test_zero_filled_genes_are_called_as_missing(model, logged, automatic_count_model, counts):
    for trained, new in ((model, logged.new), (automatic_count_model, counts.new)):
        calls = trained.predict(new.assign(**dict.fromkeys(new.columns[::3], 0.0)))
        assert_same_calls(calls, trained.predict(new.drop(columns=new.columns[::3])))
        assert get_finding(calls.findings, "zero_filled").values["sample_ids"] == new.index.tolist()
        assert "zero_filled" not in list_finding_kinds(trained.predict(new))


def test_zeros_of_a_shallow_library_are_measurements(automatic_count_model, counts):
    shallow = counts.new * 0 + np.random.default_rng(0).poisson(counts.new / 300)
    assert "zero_filled" not in list_finding_kinds(automatic_count_model.predict(shallow))


def test_shuffled_ids_are_rejected_even_if_all_genes_have_one_mean_and_sd():
    rng, labels = np.random.default_rng(0), np.arange(120) % 3
    X = rng.normal(size=(3, 300))[labels] * 0.6 + rng.normal(size=(120, 300))
    model = tt.train(X[:60], labels[:60], estimator="pls-lda", repeats=1)
    assert model.predict(X[60:]).status_counts["out_of_range"] <= 3
    assert model.predict(rng.permuted(X[60:], axis=1))["predicted"].isna().mean() > 0.9


def test_extreme_value_leaves_the_direct_route_even_in_a_gene_of_low_weight():
    data = make_study(n_genes=1200)
    model = tt.train(data.X, data.y, estimator="hybrid", repeats=1)
    calls = model.predict(data.new.head(1).assign(**{(gene := model.genes.index[1100]): 98765}))
    assert calls["route"].tolist() == ["portable"]
    assert (calls.sample_flags[0][0].code, calls.sample_flags[0][0].values["gene"]) == ("entry_error", gene)


@pytest.mark.parametrize("method", ["auto", "pls-qda", "dqda", "incremental"])
def test_driving_genes_are_markers_of_the_call_or_of_the_second_class(method, logged):
    calls = tt.train(logged.X, logged.y, estimator=method, repeats=1).predict(logged.new)
    calls = calls[calls["status"] == "confident"]
    first = calls["driving_genes"].str.extract(r"^g(\d+) (high|low)")
    genes, called = first[0].astype(int), calls["predicted"].str[-1].astype(int)
    assert ((genes < 12) & ((genes % 3 == called) == (first[1] == "high"))).mean() > 0.9


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda new: new.to_numpy(), "gene_ids_required"),
        (lambda new: new.iloc[:0], "new_data_empty"),
        (lambda new: new.iloc[[0, 0]], "new_data_repeated_ids"),
        (lambda new: new.assign(g000="high"), "new_data_not_numeric"),
    ],
)
def test_invalid_data_is_rejected(model, logged, change, code):
    with raises_input_error(code):
        model.predict(change(logged.new))


def test_prediction_neither_changes_nor_copies_the_matrix(monkeypatch):
    data = make_study(n_genes=2000)
    model = tt.train(data.X, data.y, estimator="pls-lda", repeats=1)
    values = np.tile(data.new.to_numpy(), (20, 1)) + np.linspace(0, 0.01, 1500)[:, None]
    values.flags.writeable = False
    new = pd.DataFrame(values, columns=data.new.columns, copy=False)
    monkeypatch.setattr(chunks, "_CHUNK_ELEMENT_COUNT", 1)
    tracemalloc.start()
    model.predict(new)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes / 2


def test_predicting_one_sample_avoids_the_slow_imports(model, logged, tmp_path):
    logged.new[:1].to_csv(tmp_path / "sample.csv")
    model.save(tmp_path / "model.ttm")
    script = """
import sys, pandas as pd, tumortype as tt
model, sample = tt.load("model.ttm"), pd.read_csv("sample.csv", index_col=0)
tt.write(model.predict(sample), "direct")
assert not {"scipy.linalg", "scipy.special"} & set(sys.modules)
tt.write(model.predict(2**sample, labels=["class00"]), "portable")
assert not {"matplotlib", "tumortype.model.training"} & set(sys.modules)
import tumortype.report.html
assert not {"sklearn", "scipy.stats"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path)
