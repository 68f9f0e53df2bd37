import math

import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from caselink.engine.risk.learners.quantum import DIMENSIONS, GRAM, Quantum
from caselink.engine.torching import seeded

FEATURES = 6
cases = given(st.integers(0, 99), st.lists(st.floats(-50, 50), min_size=FEATURES, max_size=FEATURES))


def network(seed):
    with seeded(seed):
        return Quantum(FEATURES).double().requires_grad_(False)


@settings(max_examples=40)
@cases
def test_density_matrices_are_hermitian_of_unit_trace_and_positive_semi_definite(seed, values):
    matrices = network(seed).density_matrices(torch.tensor([values], dtype=torch.float64))
    assert matrices.shape == (1, FEATURES - GRAM + 1, DIMENSIONS, DIMENSIONS)
    assert torch.allclose(matrices, matrices.mH)
    assert (matrices.diagonal(dim1=2, dim2=3).sum(dim=2) - 1).abs().max() < 1e-9
    assert torch.linalg.eigvalsh(matrices).min() > -1e-9


@settings(max_examples=40)
@cases
def test_a_measurement_is_the_trace_of_the_density_matrix_times_a_projector(seed, values):
    quantum, values = network(seed), torch.tensor([values], dtype=torch.float64)
    states = torch.complex(*quantum.measurement_states()).T
    projectors = states.unsqueeze(2) * states.conj().unsqueeze(1)
    assert torch.allclose(projectors @ projectors, projectors)
    traces = torch.einsum("bgij,kji->bgk", quantum.density_matrices(values), projectors)
    assert torch.allclose(traces, quantum.measure(*quantum.embed(values)).to(traces.dtype))


def test_the_mixture_weighs_states_by_the_softmax_of_their_amplitudes():
    quantum, values = network(0), torch.linspace(-1, 2, FEATURES, dtype=torch.float64)[None]
    real, imaginary, weight = (part[0, :GRAM] for part in quantum.embed(values))
    states = torch.complex(real, imaginary)
    assert states.angle().abs().max() <= math.pi and imaginary.abs().max() > 0.1
    expected = sum(p * torch.outer(state, state.conj()) for p, state in zip(weight.softmax(0), states, strict=True))
    assert torch.allclose(quantum.density_matrices(values)[0, 0], expected)


def test_a_feature_whose_amplitude_is_all_zero_is_still_a_unit_state():
    quantum = network(0)
    quantum.intercept.fill_(-1)
    real, imaginary, _ = quantum.embed(torch.zeros(1, FEATURES, dtype=torch.float64))
    assert ((real**2 + imaginary**2).sum(dim=2) - 1).abs().max() < 1e-9
