"""A pytest plugin: a notebook's outputs must not depend on what the kernel cache holds."""

import os

os.environ["TORCHLEMMA_LOG"] = "error"
