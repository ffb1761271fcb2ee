"""The class model and its regression, against dense algebra and their invariances."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import nnls
from scipy.stats import rankdata, zscore

import tumortype as tt
from tests.platforms import make_tumors, simulate_platform
from tests.synthetic import get_fold_pairs
from tumortype.numerics.batch.matrix import Matrix
from tumortype.numerics.class_model import fitting
from tumortype.numerics.class_model.fitting import fit_class_model
from tumortype.numerics.class_model.normalization import normalize_samples
from tumortype.numerics.class_model.regression import ClassRegression, MarkerSpace
from tumortype.numerics.class_model.scoring import compute_logits, project_to_simplex, score_samples


def fit_model(values, labels, cohorts=None, is_training=None):
    codes = np.unique(labels, return_inverse=True)[1]
    matrix = replace(Matrix.prepare(np.asarray(values)), cohorts=cohorts)
    return fit_class_model(matrix, codes, codes >= 0 if is_training is None else is_training, codes.max() + 1)


@pytest.fixture(scope="module")
def class_model():
    return fit_model(*make_tumors(60))


def test_moments_equal_those_of_pandas(class_model):
    values, labels = make_tumors(60)
    np.testing.assert_allclose(class_model.means, values.groupby(labels).mean())
    centered = values.sub(values.mean(axis=1), axis=0)
    np.testing.assert_allclose(class_model.variances, centered.groupby(labels).var().mean())
    assert (np.square(class_model.loadings).sum(axis=0) <= class_model.variances).all()


def test_cohort_with_many_more_genes_keeps_the_leading_factor():
    rng, (values, labels) = np.random.default_rng(0), make_tumors(150)
    cohorts, factor = (np.arange(150) >= 60).astype(int), rng.normal(size=400)
    values += rng.normal(0, 0.7, (150, 1)) * factor
    values.iloc[60:, 40:] = np.nan
    loadings = fit_model(values, labels, cohorts).loadings
    assert max(abs(np.corrcoef(row, factor)[0, 1]) for row in loadings) > 0.9


def test_large_cohort_in_single_precision_gives_the_same_regression(class_model, monkeypatch):
    monkeypatch.setattr(fitting, "_MAX_DOUBLE_PRECISION_SIZE", 0)
    weights = ClassRegression(fit_model(*make_tumors(60))).weights
    assert 0 < np.abs(weights - ClassRegression(class_model).weights).max() < 1e-4 * np.abs(weights).max()


@pytest.mark.parametrize("class_count", [3, 30])
def test_quantiles_match_those_of_simulated_samples(class_count):
    rng, labels = np.random.default_rng(0), np.arange(300) % class_count
    means = rng.gamma(2, 2, 1000) + rng.normal(0, 0.5, (class_count, 1000))
    values = means[labels] + rng.normal(0, 0.7, (300, 1000))
    levels = [0.05, 0.25, 0.5, 0.75, 0.95]
    quantiles = fit_model(values, labels).quantiles
    np.testing.assert_allclose(np.quantile(quantiles, levels), np.quantile(values, levels), atol=0.1)


def test_held_out_rows_do_not_change_the_model():
    (values, labels), is_training = make_tumors(60), np.arange(60) < 45
    corrupted = values.copy()
    corrupted[~is_training] *= 3
    first, second = (fit_model(matrix, labels, is_training=is_training) for matrix in (values, corrupted))
    np.testing.assert_allclose(ClassRegression(first).weights, ClassRegression(second).weights, atol=1e-9)


def test_coefficients_are_generalised_ridge_estimates(class_model):
    space = MarkerSpace.from_model(class_model, np.arange(0, 400, 3))
    markers = class_model.select_genes(space.positions)
    inverse = np.linalg.inv(np.diag(space.noise_stds**2) + markers.loadings.T @ markers.loadings)
    design = np.vstack([markers.effects, np.ones(len(inverse)), markers.profile])
    nuisance = design[3:].T
    projected = inverse - inverse @ nuisance @ np.linalg.solve(
        nuisance.T @ inverse @ nuisance, nuisance.T @ inverse
    )
    penalty = 0.1 * np.trace(markers.effects @ projected @ markers.effects.T) / 3
    expected = np.linalg.solve(
        design @ inverse @ design.T + np.diag([penalty] * 3 + [0, 0]), design @ inverse
    )
    np.testing.assert_allclose(space.solve_weights(), expected[:3], atol=1e-6)
    deviations = np.random.default_rng(0).normal(size=(4, len(inverse)))
    np.testing.assert_allclose(
        space.compute_squared_norms(deviations), np.vecdot(deviations @ projected, deviations), rtol=1e-4
    )


def test_shrinking_a_sample_toward_the_profile_changes_no_call(class_model):
    deviations = make_tumors(30, seed=1)[0].to_numpy() - class_model.profile
    full, shrunken = (
        next(score_samples(class_model, class_model.profile + gain * deviations, normalize=False))
        for gain in (0.5, 0.1)
    )
    np.testing.assert_allclose(shrunken.coefficients, 0.2 * full.coefficients, atol=1e-9)
    np.testing.assert_allclose(full.coefficients.sum(axis=1), 0, atol=1e-9)


def test_extreme_value_counts_only_up_to_the_bound(class_model):
    values = np.tile(class_model.means[0], (3, 1))
    gene = class_model.effects[1].argmax()
    values[1:, gene] += [20, 200]
    coefficients = next(score_samples(class_model, values, normalize=False)).coefficients
    assert coefficients[1, 1] > coefficients[0, 1]
    assert coefficients[2].argmax() == 0
    np.testing.assert_allclose(coefficients[2], coefficients[1])


@pytest.mark.parametrize("gain", [1, 0.5])
def test_shares_of_a_noiseless_mixture_are_recovered(class_model, gain):
    shares = np.array([[1, 0, 0], [0.7, 0.3, 0], [0, 0.5, 0.5]])
    values = class_model.profile + gain * shares @ class_model.effects
    np.testing.assert_allclose(
        next(score_samples(class_model, values, normalize=False)).shares, shares, atol=0.03
    )


def test_simplex_projection_equals_constrained_least_squares():
    points = np.random.default_rng(0).normal(size=(20, 5))
    expected = [nnls(np.vstack([np.eye(5), np.full(5, 1e5)]), np.r_[point, 1e5])[0] for point in points]
    np.testing.assert_allclose(project_to_simplex(points), expected, atol=1e-6)


def test_normalization_is_a_weighted_mean_of_quantile_normalization_and_z_scores(class_model):
    values, quantiles = (
        simulate_platform(make_tumors(5, seed=1)[0]).clip(lower=6).round(2).to_numpy(),
        class_model.quantiles,
    )
    by_rank = quantiles[((rankdata(values, axis=1) - 0.5) / 400 * len(quantiles)).astype(int)]
    expected = (3 * by_rank + zscore(values, axis=1) * quantiles.std() + quantiles.mean()) / 4
    np.testing.assert_allclose(
        normalize_samples(class_model, values, np.zeros(5, dtype=bool))[0], expected, atol=0.05
    )


def test_standardised_levels_are_not_treated_as_centred(class_model):
    values = make_tumors(20, seed=1)[0].to_numpy()
    stacked_values = np.vstack([zscore(values, axis=1), zscore(values, axis=0)])
    assert (
        normalize_samples(class_model, stacked_values, np.ones(40, dtype=bool))[1].tolist()
        == [False] * 20 + [True] * 20
    )


def test_missing_genes_equal_a_model_without_them(class_model):
    values = simulate_platform(make_tumors(6, seed=1)[0]).to_numpy()
    is_observed = np.random.default_rng(0).random(values.shape) < 0.7
    expected = [
        compute_logits(class_model.select_genes(mask), row[None, mask])[0]
        for row, mask in zip(values, is_observed, strict=True)
    ]
    np.testing.assert_allclose(compute_logits(class_model, np.where(is_observed, values, np.nan)), expected)


def test_offsets_and_class_mix_of_a_cohort_do_not_become_class_effects():
    first, second = make_tumors(60, classes="aaaab"), make_tumors(60, classes="abbbb", seed=1)
    values = np.vstack([first[0], second[0] + np.random.default_rng(0).normal(0, 2, 400)])
    labels, is_marker = np.r_[first[1], second[1]], np.arange(400) % 16 < 2
    within, pooled = (
        np.abs(fit_model(values, labels, codes).effects[0]) for codes in (np.repeat([0, 1], 60), None)
    )
    assert within[~is_marker].mean() < 0.15 * within[is_marker].mean()
    assert pooled[~is_marker].mean() > 0.5 * pooled[is_marker].mean()


def test_genes_on_which_cohorts_disagree_get_less_weight():
    (first, first_labels), (second, second_labels) = (
        make_tumors(40, classes="ab"),
        make_tumors(40, classes="ab", seed=1),
    )
    is_marker, is_unstable = np.arange(400) % 16 < 2, np.arange(400) % 32 < 16
    offsets = is_unstable * np.random.default_rng(0).choice([-3, 3], 400)
    model = fit_model(
        np.vstack([first, second + offsets]), np.r_[first_labels, second_labels], np.repeat([0, 1], 40)
    )
    weights = np.abs(ClassRegression(model).weights[0])
    assert weights[is_marker & is_unstable].mean() < 0.5 * weights[is_marker & ~is_unstable].mean()


def test_engine_equals_a_plain_loop_of_the_estimator():
    X, y = make_tumors(45)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.002)
    result, expected = tt.evaluate(X, y, estimator="portable", cv=3, repeats=1), np.empty((len(X), 3))
    for train, test in get_fold_pairs(result, X):
        expected[test] = tt.PortableClassifier().fit(X.iloc[train], y.iloc[train]).predict_proba(X.iloc[test])
    predictions = result.predictions.set_index("sample").loc[X.index]
    np.testing.assert_allclose(predictions.filter(regex="^p_"), expected, atol=1e-8)


def test_estimator_equals_the_portable_route_up_to_the_rounding_of_stored_statistics():
    (X, y), new = make_tumors(300), 2 ** simulate_platform(make_tumors(9, seed=1)[0], gene_fraction=0.5)
    expected = tt.train(X, y, repeats=1).predict(new).filter(regex="^p_")
    np.testing.assert_allclose(tt.PortableClassifier().fit(X, y).predict_proba(new), expected, atol=0.06)
