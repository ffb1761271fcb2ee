"""One sample from another platform."""

import numpy as np
import pandas as pd
import pytest

import tumortype as tt
from tests.model.studies import assert_same_calls, get_probabilities
from tests.platforms import get_flags, has_reason, is_confident, make_tumors, simulate_platform
from tests.shared_data import SHARED, needs_shared

NEW, NEW_LABELS = make_tumors(90, seed=1)


@pytest.fixture(scope="module")
def level_model():
    return tt.train(*make_tumors(75), repeats=1)


@pytest.fixture(scope="module")
def binary_model():
    return tt.train(*make_tumors(60, classes="ab"), repeats=1)


def center_genes(values):
    return values - values.mean()


PLATFORMS = {
    "log": simulate_platform,
    "counts": lambda values: (2 ** simulate_platform(values) * 7).round(),
    "floored": lambda values: (2 ** simulate_platform(values)).clip(lower=50),
    "half of the genes": lambda values: simulate_platform(values, gene_fraction=0.5),
    "log ratios": lambda values: center_genes(simulate_platform(values)),
    "proteins": lambda values: center_genes(values).mask(np.random.default_rng(0).random(values.shape) < 0.3),
}


@pytest.mark.parametrize("platform", PLATFORMS)
def test_each_platform_is_called(level_model, platform):
    scale = "log" if platform in ("log ratios", "proteins") else None
    calls = level_model.predict(PLATFORMS[platform](NEW), labels=NEW_LABELS, scale=scale)
    assert set(calls["route"]) == {"portable"}
    assert calls.validation.error <= 0.05
    assert is_confident(calls).mean() > 0.5
    assert calls.validation.is_wrong[is_confident(calls)].mean() <= 0.02


def test_call_is_independent_of_the_other_samples(level_model):
    rows = [convert(NEW)[2 + index : 3 + index] for index, convert in enumerate(PLATFORMS.values())]
    values = pd.concat([NEW[:2], *rows])
    calls = level_model.predict(values)
    assert calls["route"].tolist() == ["direct"] * 2 + ["portable"] * len(PLATFORMS)
    assert_same_calls(pd.concat(level_model.predict(row.dropna()) for _, row in values.iterrows()), calls)


def test_probabilities_are_invariant_to_depth_and_to_the_base_of_the_logarithm(level_model):
    logs = simulate_platform(NEW)
    for pair in ((logs, 0.3 * logs + 2), (2**logs, 50 * 2**logs)):
        np.testing.assert_allclose(
            *(get_probabilities(level_model.predict(values)) for values in pair), atol=1e-9
        )


def test_probability_decreases_with_the_number_of_genes(level_model):
    calls = [
        level_model.predict(simulate_platform(NEW, gene_fraction=fraction)) for fraction in (1, 0.3, 0.1)
    ]
    assert (np.diff([get_probabilities(table).max(axis=1).mean() for table in calls]) < 0).all()


def test_genes_without_markers_cannot_separate_the_classes(level_model):
    calls = level_model.predict(simulate_platform(NEW).loc[:, np.arange(400) % 16 > 3])
    assert not is_confident(calls).any()
    assert has_reason(calls, "classes_not_separable").mean() > 0.8


@pytest.mark.parametrize(
    ("corrupt", "codes"),
    [
        (
            lambda values: simulate_platform(make_tumors(90, tissue=1)[0] / 2 + values.to_numpy() / 6),
            ("low_profile_correlation", "shuffled_genes", "unknown_class"),
        ),
        (
            lambda values: pd.DataFrame(
                np.random.default_rng(0).permuted(values, axis=1), columns=values.columns
            ),
            ("shuffled_genes", "low_profile_correlation", "unknown_class"),
        ),
        (lambda values: -simulate_platform(values), ("inverted_values",)),
        (
            lambda values: simulate_platform(values).iloc[:, :4],
            ("tissue_not_verified", "classes_not_separable"),
        ),
    ],
    ids=["another tissue", "shuffled", "inverted", "four genes"],
)
def test_invalid_samples_get_no_confident_call(level_model, corrupt, codes):
    calls = level_model.predict(corrupt(NEW))
    assert not is_confident(calls).any()
    assert has_reason(calls, *codes).all()


@pytest.mark.parametrize("options", [{}, {"adapt": True}])
@pytest.mark.parametrize("gene_count", [400, 40])
def test_lost_decimal_mark_fails_only_its_sample(level_model, options, gene_count):
    values = simulate_platform(NEW).iloc[:, :gene_count]
    corrupted = values.copy()
    corrupted.loc["s000", "g001"] *= 1000
    calls = level_model.predict(corrupted, **options)
    assert calls.loc["s000", "status"] == "out_of_range"
    assert [flag.values["gene"] for flag in get_flags(calls, "entry_error")] == ["g001"]
    assert_same_calls(calls[1:], level_model.predict(values[1:], **options))


@pytest.mark.parametrize("sign", [1, -1])
def test_centered_values_are_confident_only_with_a_stated_scale(binary_model, sign):
    values, labels = make_tumors(40, classes="ab", seed=1)
    centered = sign * center_genes(simulate_platform(values))
    for calls in (binary_model.predict(centered), binary_model.predict(centered, adapt=True)):
        assert not is_confident(calls).any()
        assert has_reason(calls, "centered_values").all()
    declared_scale_calls = binary_model.predict(centered, scale="log" if sign > 0 else "ct")
    assert is_confident(declared_scale_calls).mean() > 0.8
    assert (declared_scale_calls["predicted"] == labels).all()


@pytest.mark.parametrize("sign", [1, -1])
def test_labelled_reference_validates_the_sign_of_centered_values(binary_model, sign):
    values, labels = make_tumors(60, classes="ab", seed=1)
    centered = sign * center_genes(simulate_platform(values))
    calls = binary_model.predict(centered[30:], reference=centered[:30], reference_labels=labels)
    assert is_confident(calls).mean() > 0.7 if sign > 0 else not is_confident(calls).any()


@pytest.mark.parametrize("statistic", ["mean", "median"])
def test_file_that_was_centered_on_one_class_gets_no_confident_call(binary_model, statistic):
    values, labels = make_tumors(120, classes="ab", seed=1)
    # Tumours of one class differ in the strength of its signature.
    signature = values.groupby(labels).mean().diff().iloc[1].to_numpy()
    values += np.random.default_rng(0).normal(0, 0.15, (120, 1)) * signature
    mixed, single_class = (table - table.agg(statistic) for table in (values, values[labels == "a"]))
    assert is_confident(binary_model.predict(mixed, scale="log")).mean() > 0.5
    calls = binary_model.predict(single_class, scale="log")
    assert not is_confident(calls).any()
    assert has_reason(calls, "centered_file").all()


def test_delta_ct_values_get_no_class_until_their_scale_is_stated(binary_model):
    values, labels = make_tumors(40, classes="ab", seed=1)
    delta_ct = -simulate_platform(values).sub(values.mean(axis=1), axis=0)
    delta_ct -= delta_ct.mean().mean()
    calls, declared_scale_calls = binary_model.predict(delta_ct), binary_model.predict(delta_ct, scale="ct")
    assert calls["predicted"].isna().all()
    assert {flag.values["advice"].code for flag in get_flags(calls, "inverted_values")} == {"advice.ct"}
    assert is_confident(declared_scale_calls).mean() > 0.5
    assert (declared_scale_calls["predicted"] == labels).all()


def test_log_ratios_are_inverted_only_if_they_clearly_oppose_a_faint_profile():
    values, labels = make_tumors(60, classes="ab")
    profile = values.mean() - values.mean().mean()
    model = tt.train(values - 0.85 * profile, labels, estimator="pls-lda", repeats=1)
    ratios = center_genes(make_tumors(40, classes="ab", seed=1)[0])
    scattered, inverted = (model.predict(ratios - slope * profile, scale="log") for slope in (0.07, 0.5))
    match = scattered.evidence.profile_match
    assert (match.correlations < -0.3 * match.expected_correlations).mean() > 0.5
    assert not has_reason(scattered, "inverted_values").any()
    assert has_reason(inverted, "inverted_values").all()


def test_ct_is_not_advised_for_values_outside_the_range_of_ct(level_model):
    flags = get_flags(level_model.predict(15 - simulate_platform(NEW)), "inverted_values")
    assert {flag.values["advice"].code for flag in flags} == {"advice.sign"}


def test_sample_of_a_mostly_inverted_file_is_not_confident(level_model):
    values = simulate_platform(NEW[:8])
    assert is_confident(level_model.predict(values))[0]
    values.iloc[1:] *= -1
    assert level_model.predict(values)["reason_codes"].iloc[0] == "inverted_file"


def test_undetermined_marks_a_table_as_ct(level_model):
    ct = (38 - simulate_platform(NEW)).astype(object)
    assert level_model.predict(ct.mask(ct > 35, "Undetermined"), labels=NEW_LABELS).validation.error <= 0.05


def test_model_of_ratios_needs_a_batch_for_absolute_values():
    values, labels = make_tumors(75)
    model = tt.train(center_genes(values), labels, repeats=1)
    calls = model.predict(NEW)
    assert not is_confident(calls).any()
    assert has_reason(calls, "model_of_ratios").all()
    assert model.predict(NEW, labels=NEW_LABELS, adapt=True).validation.error <= 0.05
    assert is_confident(model.predict(center_genes(NEW))).mean() > 0.8
    assert not is_confident(model.predict(-center_genes(NEW))).any()


def test_ratios_to_a_pool_of_mostly_one_class_keep_their_signal():
    (values, labels), (new, truth) = make_tumors(80, classes="aaab"), make_tumors(80, classes="aaab", seed=1)
    model = tt.train(center_genes(values), labels, repeats=1)
    calls = model.predict(center_genes(simulate_platform(new, gene_fraction=0.5)), labels=truth)
    assert set(calls["route"]) == {"portable"}
    assert calls.validation.balanced_error <= 0.05


def test_standardised_levels_are_not_misread_as_ratios():
    values, labels = make_tumors(60)
    values -= 0.4 * values.mean()
    z_scores = values.sub(values.mean(axis=1), axis=0).div(values.std(axis=1), axis=0)
    models = [
        tt.train(matrix, labels, estimator="dlda", repeats=1) for matrix in (z_scores, center_genes(values))
    ]
    assert [model.state.class_model.is_centered for model in models] == [False, True]


def test_low_intensity_arrays_keep_their_markers_below_the_default_floor():
    (values, labels), offset = make_tumors(60), -3
    model = tt.train(
        2 ** (values + offset), labels, estimator=tt.AutoClassifier(scale="intensity"), repeats=1
    )
    assert model.state.class_model.means.min() < np.log2(20) - 2
    calls = model.predict(2 ** (NEW + offset))
    assert (calls["route"] == "direct").mean() > 0.9
    assert calls.evidence.supports_call.mean() > 0.85


def test_record_has_simulated_errors_that_grow_with_fewer_genes(level_model):
    record = level_model.record["travel"]
    assert record["simulated"]
    assert [row["genes"] for row in record["rows"]] == [400, 200, 40]
    assert (np.diff([row["balanced_error"] for row in record["rows"]]) > 0).all()


def test_no_training_sample_lies_in_the_span_of_the_class_model(level_model):
    state, (values, _) = level_model.state, make_tumors(75)
    model = state.class_model
    deviations = values[state.gene_ids[model.gene_indices]].to_numpy() - model.profile
    basis = np.linalg.qr(np.vstack([model.effects[1:], model.loadings]).T)[0]
    assert (np.square(deviations @ basis).sum(axis=1) / np.square(deviations).sum(axis=1)).max() < 0.85


@needs_shared
def test_swapped_dye_gets_no_confident_call():
    directory = SHARED / "data" / "traps"
    training = tt.read(
        directory / "dye_swap_train" / "expression.tsv.gz", directory / "dye_swap_train" / "samples.tsv"
    )
    calls = tt.train(training, repeats=1).predict(tt.read(directory / "dye_swap_new" / "expression.tsv.gz"))
    assert is_confident(calls).mean() <= 0.05
