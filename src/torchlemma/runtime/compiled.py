"""Keeps Dynamo out of the runtime. Loaded while it traces, because importing it is slow."""

from __future__ import annotations

import torch

from .autograd import run
from .exported import run_exported

opaque_run = torch.compiler.allow_in_graph(run)
opaque_export = torch.compiler.allow_in_graph(run_exported)
