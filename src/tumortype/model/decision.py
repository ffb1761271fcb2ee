"""From calibrated logits to a call and its candidates. Stored cutoffs and the user's priors act only here."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from tumortype.arrays import Floats, Ints, Mask
from tumortype.metrics.prevalence import adjust_to_prevalence
from tumortype.metrics.threshold import Cutoff
from tumortype.numerics.softmax import compute_softmax

if TYPE_CHECKING:
    from tumortype.model.state import ModelState

# Odds of four to one. Confident calls then err in under 4% of cases over the cohorts of benchmarks/confidence.
CONFIDENT_PROBABILITY = 0.8
# Confident calls must err at most this often on held-out samples, or on a labelled reference.
MAX_CONFIDENT_ERROR = 0.1
# Keeps the other classes' odds defined where an excluded class has all of the probability.
_EPSILON = 1e-300


@dataclass(frozen=True, eq=False)
class Thresholds:
    """A scorer's decision thresholds.

    Attributes
    ----------
    floors, is_pooled
        (C,) the minimum probability of a candidate, and whether the class was too small for a floor of its own.
    cutoff
        For two classes, the threshold that decides the call in place of the higher probability, if one was requested.
    confident_probability
        The minimum probability of a confident call. None if held-out calls erred too often at every probability.
    """

    floors: Floats
    is_pooled: Mask
    cutoff: Cutoff | None = None
    confident_probability: float | None = CONFIDENT_PROBABILITY

    @classmethod
    def fit(
        cls, probabilities: Floats, labels: Ints, subjects: Ints, weights: Floats, coverage: float
    ) -> Self:
        """Fit class-conditional conformal floors to (M, C) held-out `probabilities`.

        The rows of one subject count as one together. `weights` (M,) weigh each row within its class.
        """
        label_probabilities = probabilities[np.arange(len(labels)), labels]
        floors = np.array(
            [
                _compute_floor(label_probabilities, subjects, weights * (labels == code), coverage)
                for code in range(probabilities.shape[1])
            ]
        )
        is_pooled = np.isnan(floors)
        floors[is_pooled] = np.nan_to_num(_compute_floor(label_probabilities, subjects, weights, coverage))
        return cls(floors, is_pooled)


@dataclass(frozen=True, eq=False)
class Decision:
    """The calls of n samples.

    Attributes
    ----------
    probabilities
        (n, C) at the priors in force.
    prevalence_probabilities
        (n, C) at the user's priors if there are any, and otherwise at the model's `prevalence`.
    ranks
        (n, C) class codes: the call, and then the others by decreasing probability.
    candidates
        (n, C) the classes that cannot be excluded, including the call.
    min_probabilities
        (n,) the probability that a confident call needs; infinite where none is sufficient.
    """

    probabilities: Floats
    prevalence_probabilities: Floats
    ranks: Ints
    candidates: Mask
    min_probabilities: Floats

    @property
    def called(self) -> Ints:
        """(n,) the top class."""
        return self.ranks[:, 0]

    def compute_confidence(self, classes: Mask) -> Floats:
        """Return the (n,) total probability of (n, C) `classes`, at the less favourable of the two priors."""
        return np.minimum(
            np.vecdot(self.probabilities, classes), np.vecdot(self.prevalence_probabilities, classes)
        )

    @property
    def is_decisive(self) -> Mask:
        """(n,) the calls that have no other candidate and a sufficient probability."""
        is_probable = self.compute_confidence(self.candidates) >= self.min_probabilities
        return is_probable & (self.candidates.sum(axis=1) == 1)


@dataclass(frozen=True, eq=False)
class DecisionRule:
    """A scorer's `thresholds` with the user's (C,) `priors`, if any. A prior of 0 excludes a class.

    `biopsy_class` is the code of the normal tissue that surrounds the biopsy, if the user named its site.
    """

    state: ModelState
    thresholds: Thresholds
    priors: Floats | None = None
    biopsy_class: int | None = None

    @property
    def is_possible(self) -> Mask:
        """(C,) the classes that the user did not exclude."""
        return np.ones(len(self.state.priors), dtype=bool) if self.priors is None else self.priors > 0

    def decide(self, logits: Floats) -> Decision:
        """Decide (n, C) calibrated `logits` that assume the model's priors.

        Floors and cutoffs guarantee a rate within each true class, so the user's priors do not move them.
        """
        state, thresholds, is_possible = self.state, self.thresholds, self.is_possible
        model_probabilities = probabilities = compute_softmax(logits)
        # Equal priors favour a rare class, so a confident call must also hold at the training prevalence.
        prevalence = state.prevalence * is_possible
        if self.priors is not None:
            probabilities = adjust_to_prevalence(model_probabilities + _EPSILON, state.priors, self.priors)
            possible_priors = state.priors * is_possible
            if is_possible.all() or not np.allclose(self.priors * possible_priors.sum(), possible_priors):
                prevalence = self.priors
        cutoff = thresholds.cutoff
        called = probabilities.argmax(axis=1) if cutoff is None else cutoff.predict(model_probabilities)
        is_called = np.eye(len(is_possible), dtype=bool)[called]
        floors = np.minimum(thresholds.floors, model_probabilities.max(axis=1, keepdims=True))
        return Decision(
            probabilities=probabilities,
            prevalence_probabilities=adjust_to_prevalence(
                model_probabilities + _EPSILON, state.priors, prevalence
            ),
            ranks=np.argsort(-(probabilities + 2 * is_called), kind="stable"),
            candidates=((model_probabilities >= floors) & is_possible) | is_called,
            min_probabilities=np.full(len(logits), thresholds.confident_probability or np.inf),
        )


def _compute_floor(probabilities: Floats, subjects: Ints, weights: Floats, coverage: float) -> float:
    """Return the weighted conformal quantile of `probabilities`, or NaN if the subjects are too few for `coverage`."""
    rows = np.flatnonzero(weights > 0)
    _, subject_codes, row_counts = np.unique(subjects[rows], return_inverse=True, return_counts=True)
    rank = np.ceil((len(row_counts) + 1) * coverage - 1e-9)
    if rank > len(row_counts):
        return np.nan
    order = np.argsort(-probabilities[rows])
    cumulative = np.cumsum((weights[rows] / row_counts[subject_codes])[order])
    index = np.searchsorted(cumulative * len(row_counts) / cumulative[-1], rank - 1e-6)
    return float(probabilities[rows[order[index]]])
