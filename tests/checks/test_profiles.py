"""The comparison of samples with each other."""

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from tumortype.checks.profiles import find_nearest_neighbors


@pytest.mark.parametrize(("row_count", "count"), [(2, 1), (9, 8), (2000, 5)])
def test_nearest_neighbors_equal_those_of_scikit_learn(row_count, count):
    rows = np.random.default_rng(0).normal(size=(row_count, 6))
    expected_distances, expected_neighbors = NearestNeighbors(n_neighbors=count).fit(rows).kneighbors()
    neighbors, distances = find_nearest_neighbors(rows, count)
    np.testing.assert_array_equal(neighbors, expected_neighbors)
    np.testing.assert_allclose(distances, expected_distances)


def test_copy_is_the_nearest_neighbor_and_the_row_itself_is_not():
    assert find_nearest_neighbors(np.array([[1.0], [5.0], [1.0]]), 1)[0].ravel().tolist() == [2, 0, 0]
