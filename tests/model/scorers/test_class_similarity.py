"""Unseen classes, mixtures and parents, on the training platform and on another."""

from copy import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import tumortype as tt
from tests.assertions import get_finding
from tests.model.scorers.tissues import MARKERS, change_platform, make_mixtures, make_tissues
from tests.model.studies import assert_same_calls
from tests.platforms import get_flags, has_reason, is_confident
from tumortype.numerics.class_model.scoring import score_samples

TRAINED_CLASSES = ["A", "B1", "normal"]
on_both_routes = pytest.mark.parametrize(
    "platform", [pd.DataFrame.copy, change_platform], ids=["direct", "portable"]
)


@cache
def train_model(method="auto", max_genes=None):
    estimator = tt.AutoClassifier(max_genes=max_genes) if max_genes else method
    return tt.train(
        *make_tissues(TRAINED_CLASSES, 25, seed=1), estimator=estimator, repeats=1, panel_sizes=[]
    )


@pytest.fixture(scope="module")
def subtype_model():
    """Train a model in which B1 and B2 are hard to separate."""
    X, y = make_tissues(["A", "B1", "B2"], 25, seed=1)
    X[["g20", "g21", "g22", "g40", "g41", "g42"]] += np.random.default_rng(3).normal(0, 4, (75, 6))
    return tt.train(X, y, parents={"B1": "B", "B2": "B"}, estimator="pls-lda", repeats=1)


@on_both_routes
@pytest.mark.parametrize("method", [{}, {"method": "pls-lda"}, {"max_genes": 30}], ids=str)
def test_known_classes_are_confident_and_unseen_ones_are_not(method, platform):
    model, (values, labels) = train_model(**method), make_tissues(TRAINED_CLASSES, 20, seed=2)
    calls = model.predict(platform(values))
    assert (is_confident(calls) & (calls["predicted"] == labels)).mean() > 0.85
    assert calls["predicted"].notna().all()
    # The check is weaker on another platform, where a third of a class's markers could be a low gain.
    for name, limit in (("other", 0.1), ("like A", 0.3 if platform is change_platform else 0.2)):
        assert is_confident(model.predict(platform(make_tissues([name], 30, seed=3)[0]))).mean() <= limit


def test_sample_like_no_class_is_unknown_and_its_missing_markers_are_named():
    calls = train_model().predict(make_tissues(["other"], 20, seed=3)[0])
    flags = get_flags(calls, "unknown_class")
    assert len(flags) == calls["predicted"].isna().sum() == calls.status_counts["unknown"] >= 15
    for flag in flags:
        assert set(flag.values["markers"].values["genes"]) <= {
            f"g{index}" for index in MARKERS[flag.values["name"]]
        }
    np.testing.assert_allclose(calls.filter(regex="^p_").sum(axis=1), 1)


@on_both_routes
def test_mixture_is_not_confident_and_both_classes_are_named(platform):
    calls = train_model().predict(platform(make_mixtures("A", "B1", 0.3)))
    flags = get_flags(calls, "mixture")
    assert is_confident(calls).mean() <= 0.1
    assert len(flags) >= 16
    assert {(flag.values["first"], flag.values["second"]) for flag in flags} == {("A", "B1")}
    assert {flag.values["first_share"] for flag in flags} <= {0.6, 0.7, 0.8}
    assert calls["candidates"].map({"A", "B1"}.issubset).mean() >= 0.8


@pytest.mark.parametrize("purity", [0.3, 0.5])
def test_diluted_tumour_gets_its_purity_and_is_never_confidently_normal(purity):
    calls = train_model().predict(make_mixtures("normal", "A", purity))
    assert has_reason(calls, "mixture.diluted").all()
    assert np.median(calls.evidence.tumor_fractions) == pytest.approx(purity, abs=0.1)


def test_call_depends_on_neither_other_samples_nor_the_form_of_a_missing_gene():
    values = pd.concat([make_tissues(["A", "other"], 2, seed=3)[0], make_mixtures("A", "B1").head(2)])
    values.iloc[::2, 3] = np.nan
    calls = train_model().predict(values)
    for row in range(len(values)):
        assert_same_calls(train_model().predict(values.iloc[row].dropna()), calls.iloc[[row]])


@on_both_routes
def test_parent_is_confident_where_the_subtype_is_not(subtype_model, platform):
    X, _ = make_tissues(["B1"], 20, seed=2)
    X[["g20", "g21", "g22"]] -= 1.5
    X[["g40", "g41", "g42"]] += 1.5
    calls = subtype_model.predict(platform(X))
    assert ((calls["status"] == "ambiguous") & (calls["parent_status"] == "confident")).sum() >= 15
    assert set(calls["parent"]) == {"B"}
    unseen = subtype_model.predict(platform(make_tissues(["other"], 20, seed=3)[0]))
    assert "confident" not in set(unseen["parent_status"])


@on_both_routes
def test_excluding_a_class_resolves_its_sibling_but_not_its_own_samples(subtype_model, platform):
    sibling, excluded = (platform(make_tissues([name], 20, seed=2)[0]) for name in ("B1", "A"))
    calls = subtype_model.predict(sibling, classes=["A", "B1"])
    assert (calls["p_B2"] == 0).all()
    assert is_confident(calls).mean() > max(0.8, is_confident(subtype_model.predict(sibling)).mean())
    assert has_reason(subtype_model.predict(excluded, classes="B"), "excluded_class").all()


def test_labels_of_an_unseen_class_are_counted_separately():
    X, y = make_tissues(["A", "other"], 20, seed=3)
    calls = train_model().predict(X, labels=y)
    assert (len(calls.validation.labels), calls.validation.error) == (20, 0)
    assert (
        get_finding(calls.findings, "foreign_classes").values["declined"]
        == calls["predicted"].isna().sum()
        > 10
    )


def test_training_estimates_which_omitted_class_would_be_called_confidently():
    model = tt.train(*make_tissues(["A", "B1", "B2", "normal"], 20, seed=1), estimator="pls-lda", repeats=1)
    record = model.record["left_out"]
    assert record["B1"]["nearest"] == "B2"
    assert record["B1"]["confident"] > 0.7 > 0.1 > record["A"]["confident"]


@pytest.mark.parametrize("share", [0, 0.1, 0.3, 0.5, 0.9])
def test_mixture_fit_recovers_the_share_and_agrees_with_a_plain_loop(share):
    state = train_model().state
    first, second = (np.full(20, state.class_labels.index(name)) for name in ("A", "B1"))
    log_values = make_mixtures("A", "B1", share)[state.gene_ids[state.class_model.gene_indices]].to_numpy()
    scores = next(score_samples(state.class_model, log_values, normalize=False))
    shares, gains = scores.fit_mixtures(first, second)
    assert np.median(shares) == share
    space = scores.regression.similarity_space
    for row, fitted_share in enumerate(shares):
        pure, other = 2 ** space.effects[[first[row], second[row]]]
        centers = np.log2([pure, (1 - fitted_share) * pure + fitted_share * other])
        distances = space.compute_squared_norms(scores.deviations[row, space.positions] - centers)
        assert gains[row] == pytest.approx(np.log(distances[0] / distances[1]), abs=1e-9)


def test_normal_tissue_is_discounted_only_where_a_tumor_class_stands_out():
    model = train_model()
    diluted = model.predict(change_platform(make_mixtures("normal", "A", 0.35)))
    normal = model.predict(change_platform(make_tissues(["normal"], 20, seed=2)[0]))
    assert (diluted["predicted"] == "A").mean() > 0.8
    assert not is_confident(diluted).any()
    assert set(normal["predicted"]) == {"normal"}
    assert is_confident(normal).mean() > 0.8


def test_another_laboratory_that_fails_the_direct_similarity_check_keeps_its_confidence():
    values, labels = make_tissues(TRAINED_CLASSES, 20, seed=2)
    state = train_model().state
    # This limit rejects every sample, as a laboratory's offsets in the marker genes would.
    limits = replace(state.scorers[0].similarity_limits, min_similarity=2.0, max_residual=0.0)
    scorers = (replace(state.scorers[0], similarity_limits=limits), *state.scorers[1:])
    model = tt.Model(replace(state, scorers=scorers))
    calls = model.predict(values)
    assert set(calls["route"]) == {"portable"}
    assert (is_confident(calls) & (calls["predicted"] == labels)).mean() > 0.85
    weak = make_tissues(["A"], 30, seed=3, effect=2.1)[0]
    calls, portable_calls = (
        model.predict(weak),
        tt.Model(replace(state, scorers=state.scorers[1:])).predict(weak),
    )
    is_borderline = np.abs(calls.evidence.similarities.max(axis=1) - 0.7) < 0.05
    assert is_borderline.sum() >= 5
    assert has_reason(calls, "low_similarity")[is_borderline].all()
    assert not has_reason(portable_calls, "low_similarity")[is_borderline].any()


def test_report_of_many_samples_is_written_where_some_have_no_call(tmp_path):
    calls = train_model().predict(make_tissues(["A", "other"], 10, seed=3)[0])
    assert 0 < calls.status_counts["unknown"] < len(calls)
    tt.write(calls, tmp_path)
    assert "PC 1" in (tmp_path / "report.html").read_text(encoding="utf-8")
