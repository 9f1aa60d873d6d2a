import pickle
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from graphs import graph_of, random_matrix
from scoring import awkward, kernel

from signbench.datasets.records import Pairs, Similarity
from signbench.methods.parts.tensors import tensor
from signbench.methods.parts.training import seeded, train
from signbench.methods.saelgmda import SAELGMDA, Network, blend, sparsity

PAIRS = Pairs(*np.indices((12, 5)).reshape(2, -1))


def test_only_a_functional_similarity_that_is_not_zero_moves_the_kernel():
    k = kernel(awkward())
    for f in None, Similarity.unknown(12), Similarity(12, np.arange(12), k):
        np.testing.assert_array_equal(blend(k, f), k)
    f = Similarity(2, np.arange(2), np.array([[0.5, 0], [0, 1]]))
    np.testing.assert_array_equal(blend(np.ones((2, 2)), f), [[0.75, 1], [1, 1]])


def test_sparsity_is_zero_at_its_target_and_finite_outside_the_unit_interval():
    assert sparsity(torch.tensor(0.05), 0.05).item() == pytest.approx(0, abs=1e-7)
    assert sparsity(torch.tensor([0.0, 3.0]), 0.05).isfinite()


def test_both_losses_equal_values_worked_by_hand():
    network = Network(torch.ones(4))
    for weight in network.parameters():
        weight.data.zero_()
    layers = network.encoder.layers(network.encoder.flat.data)
    layers[-1][1][:] = torch.tensor([0.25, 0.75] * 32)
    layers[0][0][0, 0] = 10
    x = torch.full((3, 4), 2.0)  # Restored as 0. The code's mean is ρ, but no unit's is.
    assert SAELGMDA(activity=0.5).objective(network, x).item() == pytest.approx(0.1 * 4)
    printed = SAELGMDA(activity=0.5, loss="printed").objective(network, x).item()
    assert printed == pytest.approx(16 + 0.1 * 64 * np.log(4 / 3) / 2 + 5e-4 * 50)


@pytest.mark.parametrize("loss", ["released", "printed"])
def test_shared_columns_train_as_the_full_network_does_from_equal_weights(loss):
    group = torch.tensor([0, 1, 1, 2, 1, 0])
    with seeded(0):
        shared, full = Network(group.bincount().float()), Network(torch.ones(6))
        x = torch.rand(16, 3)
    parts = [
        [part.data for half in n.children() for layer in half.layers() for part in layer]
        for n in (shared, full)
    ]
    first, *inner, last, bias = parts[0]
    for values, into in zip(
        [first[:, group], *inner, last[group], bias[group]], parts[1], strict=True
    ):
        into.copy_(values)
    x = x.double()
    for network, rows in (shared.double(), x), (full.double(), x[:, group]):
        sgd = torch.optim.SGD(network.parameters(), 0.05)
        sgd.register_step_pre_hook(lambda *_, network=network: network.unpool())
        train(network, sgd, partial(SAELGMDA(loss=loss).objective, network, rows), 5)
    torch.testing.assert_close(shared(x)[0], full(x[:, group])[0])
    torch.testing.assert_close(shared(x)[1][:, group], full(x[:, group])[1])


def test_the_split_first_layer_equals_the_concatenated_one():
    s_m, s_d = tensor(kernel(awkward())), tensor(kernel(awkward().T))
    with seeded(0):
        network = Network(torch.ones(17))
        for _, bias in network.encoder.layers(network.encoder.flat.data):
            bias.normal_()
    code, _ = network(torch.cat([s_m[tensor(PAIRS.microbe)], s_d[tensor(PAIRS.disease)]], dim=1))
    found = network.frozen(s_m, s_d)(PAIRS)
    np.testing.assert_allclose(found, code.detach(), atol=1e-5)
    assert (found.shape, found.min()) == ((60, 64), 0)


@pytest.mark.parametrize(("pairs", "sizes"), [(0, [8, 8, 4]), (10, [8, 2])])
def test_an_epoch_takes_each_pair_at_most_once(monkeypatch, pairs, sizes):
    seen, objective = [], SAELGMDA.objective
    monkeypatch.setattr(SAELGMDA, "objective", lambda *a: seen.append(a[2]) or objective(*a))
    SAELGMDA(epochs=1, batch=8, pairs=pairs).fit(graph_of(np.eye(5, 4)), 0)
    assert [len(batch) for batch in seen] == sizes
    assert len(torch.cat(seen).unique(dim=0)) == sum(sizes)


def test_codes_repeat_survive_pickling_and_ignore_the_other_pairs():
    first, second = (SAELGMDA(epochs=2).fit(graph_of(awkward()), 0) for _ in range(2))
    found = pickle.loads(pickle.dumps(second)).features(PAIRS[7:8])
    np.testing.assert_array_equal(found, first.features(PAIRS)[7:8])


def test_signs_and_supplied_similarities_reach_the_code():
    def codes(graph, *run):
        return SAELGMDA(**SAELGMDA.preset("untrained", *run)).fit(graph, 0).features(PAIRS)

    signed, plain = graph_of(random_matrix()), graph_of(abs(random_matrix()))
    np.testing.assert_array_equal(codes(signed, "unsigned"), codes(plain))
    assert not np.allclose(codes(signed), codes(plain))
    side = replace(plain.side, supplied={"disease": Similarity(5, np.arange(2), np.ones((2, 2)))})
    changed = (codes(replace(plain, side=side)) != codes(plain)).any(axis=1)
    np.testing.assert_array_equal(changed, PAIRS.disease < 2)
