import os

import pytest
import torch
from hypothesis import HealthCheck, settings

import torchlemma
from torchlemma.accuracy import device

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

if "PYTEST_XDIST_WORKER" in os.environ:  # the workers have a core each
    torch.set_num_threads(1)

_NO_ACCELERATOR = pytest.mark.skipif(device().type == "cpu", reason="no CUDA device")


@pytest.fixture(params=["cpp", "torch", pytest.param("accelerator", marks=_NO_ACCELERATOR)])
def place(request):
    """Runs the test on each back end, and gives the device to put its tensors on."""
    on_cpu = request.param != "accelerator"
    with torchlemma.use_backend(request.param if on_cpu else "auto"):
        yield torch.device("cpu") if on_cpu else device()
