"""The code that runs a formula: `torch`, `cpp` and `triton`, each as `interface` describes."""

from importlib import import_module

from .interface import Interface


def backend_named(name: str) -> Interface:
    return import_module(f".{name}", __name__)  # on first use, which keeps start-up short
