from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from sklearn.metrics import f1_score

from wildsift.evaluate.ensembles import (
    AVERAGE,
    CHOSEN,
    Ensemble,
    best_votes,
    choose_ensembles,
    grouped_folds,
)
from wildsift.evaluate.subsets import vote_counts


def simulate(noise, images=400, seed=0):
    random = np.random.default_rng(seed)
    truth = random.random(images) < 0.3
    logits = truth[:, None] - 0.5 + random.normal(size=(images, len(noise))) * noise
    return truth, logits > 0, 1 / (1 + np.exp(-logits)), np.arange(images) % 5


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=8), fill=st.nothing()))
def test_every_subset_and_threshold_is_counted_as_by_hand(hits):
    parts, models = [hits[:2], hits[2:]], range(hits.shape[1])
    found = {
        (tuple(subset), votes): row
        for subsets, votes, counts in vote_counts(parts, 5)
        for subset, row in zip(subsets.tolist(), counts.tolist(), strict=True)
    }
    assert found == {
        (subset, votes): [(part[:, subset].sum(1) >= votes).sum() for part in parts]
        for size in range(1, 6)
        for subset in combinations(models, size)
        for votes in range(1, size + 1)
    }


def test_each_folds_vote_is_the_best_on_the_other_folds():
    truth, hits, _, folds = simulate(np.ones(5))
    rows = folds != 2
    pick = best_votes(truth, hits, folds, 3)[1 + 2][-1]

    def f1(members, votes):
        return f1_score(truth[rows], hits[rows][:, members].sum(1) >= votes)

    rivals = [f1(each, votes) for each in combinations(range(5), 3) for votes in (1, 2, 3)]
    assert f1(pick.members, pick.votes) == max(rivals)


def test_study_recipe_takes_the_best_by_kappa_above_the_cut_off():
    choices = choose_ensembles(*simulate(np.array([0.9, 50, 0.3, 0.7, 0.5])))
    study = {each.name: each.ensemble for each in choices if each.method == "study"}
    assert len(study) == 3 + 4
    assert study["Multi-4, 3 of 4"] == Ensemble((2, 4, 3, 0), votes=3)


def test_averaging_independent_models_beats_each_of_them():
    truth, hits, probabilities, folds = simulate(np.ones(5) * 0.7)
    choices = {each.name: each for each in choose_ensembles(truth, hits, probabilities, folds)}
    best_single = max(f1_score(truth, column) for column in hits.T)
    assert f1_score(truth, choices[AVERAGE].held_out_hits) > best_single + 0.1


def test_cross_validation_removes_the_luck_of_choosing_among_useless_models():
    truth, hits, probabilities, folds = simulate(np.full(14, 100.0), images=80)
    chosen = choose_ensembles(truth, hits, probabilities, folds)[0]
    assert chosen.name == CHOSEN
    flattering = f1_score(truth, chosen.ensemble.decide(hits, probabilities)[0])
    assert f1_score(truth, chosen.held_out_hits) < flattering - 0.1


def test_a_folds_own_labels_never_reach_its_decisions():
    truth, hits, probabilities, folds = simulate(np.ones(4) * 0.4)
    before = choose_ensembles(truth, hits, probabilities, folds)
    after = choose_ensembles(truth ^ (folds == 0), hits, probabilities, folds)
    for one, other in zip(before, after, strict=True):
        assert (one.held_out_hits == other.held_out_hits)[folds == 0].all()


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 11)), min_size=1))
def test_folds_keep_groups_whole_and_all_have_positives(rows):
    truth, events = map(np.array, zip(*rows, strict=True))
    grouping, folds = grouped_folds(truth, events // 3, events)
    assert (grouping is None) == (len(set(events[truth])) < 2)
    groups = events // 3 if grouping == "camera" else events
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert grouping is None or set(folds[truth]) == set(folds)


def test_cameras_are_the_groups_unless_they_are_class_folders():
    truth, events = np.arange(24) % 2 == 0, np.arange(24)
    assert grouped_folds(truth, events // 6, events)[0] == "camera"
    assert grouped_folds(truth, events % 6, events)[0] == "event"
