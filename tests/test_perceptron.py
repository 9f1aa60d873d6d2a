import pytest
import torch
from torch.nn.functional import linear

from signbench.methods.parts.perceptron import Perceptron
from signbench.methods.parts.tensors import products_in
from signbench.methods.parts.training import seeded


@pytest.mark.parametrize(("precision", "share"), [("float32", 1e-5), ("bfloat16", 0.1)])
def test_values_and_gradients_equal_autograds(precision, share):
    with seeded(0):
        network, x = Perceptron([5, 7, 6, 3]), torch.randn(40, 5, requires_grad=True)
        network.flat.data.normal_(0, 0.5)
    (first, second, third), inputs = network.layers(), (network.flat, x)
    plain = linear(linear(linear(x, *first).relu(), *second).relu(), *third)
    with products_in(precision):
        ours = network(x)
    found, expected = ([y, *torch.autograd.grad(y.sin().sum(), inputs)] for y in (ours, plain))
    for one, other in zip(found, expected, strict=True):
        assert (one - other).norm() < share * other.norm()
