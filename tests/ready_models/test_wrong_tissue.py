"""Every model of human gene expression flags samples of another tissue."""

import numpy as np
import pytest

import tumortype as tt
from tests.assertions import get_finding
from tests.platforms import has_reason
from tumortype.data import DEMO


@pytest.fixture(scope="module")
def training():
    return tt.read(DEMO / "leukemia_training.tsv.gz", labels=DEMO / "leukemia_training_samples.tsv")


@pytest.fixture(scope="module")
def held_out():
    return tt.read(DEMO / "leukemia_held_out.tsv.gz").expression


def train_model(expression, labels, **options):
    return tt.train(expression, labels, cv=3, repeats=1, **{"estimator": "pls-lda"} | options)


def find_tissue_flags(calls):
    return [
        next((flag for flag in flags if flag.code == "wrong_tissue"), None) for flags in calls.sample_flags
    ]


def test_a_leukemia_model_names_both_tissues_and_accepts_its_own(training, held_out, tumors, tmp_path):
    train_model(training.expression, training.labels).save(tmp_path / "model.ttm")
    model = tt.load(tmp_path / "model.ttm")
    calls = model.predict(tumors.expression[:5])
    flags = find_tissue_flags(calls)
    assert [flag.values["tissue"] for flag in flags] == ["breast"] * 3 + ["colon"] * 2
    assert "blood" in flags[0].values["training_tissues"]
    assert "confident" not in set(calls["status"])
    assert get_finding(calls.findings, "wrong_tissue").level == "warning"
    with_missing_values = held_out.mask(np.random.default_rng(0).random(held_out.shape) < 0.1)
    for samples in (held_out, 2**held_out, with_missing_values):
        assert not any(find_tissue_flags(model.predict(samples)))


def test_a_sample_too_noisy_for_a_signature_gets_the_profile_check(training, held_out):
    model = train_model(training.expression, training.labels)
    noisy = held_out + np.random.default_rng(0).normal(0, 8, held_out.shape)
    calls = model.predict(noisy, scale="log")
    assert not any(find_tissue_flags(calls))
    assert has_reason(calls, "low_profile_correlation").all()
    assert not has_reason(model.predict(2**held_out), "low_profile_correlation").any()


def test_a_panel_checks_the_tissue_with_all_input_genes(training, held_out, tumors):
    model = train_model(training.expression, training.labels, estimator=tt.PortableClassifier(max_genes=20))
    assert all(find_tissue_flags(model.predict(tumors.expression[:5])))
    assert not any(find_tissue_flags(model.predict(held_out[model.state.genes])))


def test_ready_subtype_models_flag_exactly_the_other_organ(tumors):
    for name, tumor_type in (("breast_intrinsic", "BRCA"), ("colorectal_cms", "COAD")):
        flags = find_tissue_flags(tt.load(name).predict(tumors.expression[:5]))
        assert [flag is None for flag in flags] == (tumors.labels[:5] == tumor_type).tolist()


def test_other_data_and_an_opt_out_get_no_signatures(training):
    values, labels = training.expression.iloc[:, ::4], training.labels
    assert train_model(values, labels).state.tissue_signatures is not None
    assert train_model(values, labels, tissue_check=False).state.tissue_signatures is None
    mouse, centered = values.rename(columns=str.capitalize), values - values.mean()
    unrelated_levels = centered + np.random.default_rng(0).permutation(values.mean())
    for other_values in (values.add_prefix("cg_"), mouse, centered, unrelated_levels):
        assert train_model(other_values, labels).state.tissue_signatures is None
