"""Everything, on a GPU machine: python tools/gpu.py [tests] [notebooks] [benchmark]

It uses this Python's own torch and Triton, and the library in this checkout. Without Jupyter the
chapters run as scripts, which checks their code on CUDA but not their stored outputs.
"""

from __future__ import annotations

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORKERS = min(os.cpu_count() or 1, 12)  # each holds a CUDA context
ENVIRONMENT = {
    **os.environ,
    "PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT / "src"), os.environ.get("PYTHONPATH")])),
    "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
}


def passes(*arguments: object, **more: str) -> bool:
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, env=ENVIRONMENT | more).returncode == 0


def pytest(*arguments: str, share: str) -> bool:
    parallel = ["-n", WORKERS, "--dist", share] if find_spec("xdist") else []
    return passes("-m", "pytest", "-q", *parallel, *arguments)


def tests() -> bool:
    return passes("-m", "torchlemma") & pytest("tests", "-m", "gpu", share="load")


def notebooks() -> bool:
    if find_spec("nbval"):
        return pytest("notebooks", "--nbval", "--nbval-current-env", share="loadscope")
    # As under pytest, a chapter then compares its code with generated/ and never writes there.
    options = {"PYTEST_VERSION": "none", "MPLBACKEND": "agg", "OMP_NUM_THREADS": "1"}
    with ThreadPoolExecutor(WORKERS) as pool:
        scripts = sorted((ROOT / "notebooks").glob("*.py"))
        return all(list(pool.map(lambda script: passes("-P", script, **options), scripts)))


def benchmark() -> bool:
    return passes("benchmarks/run.py", "gpu")


def main() -> None:
    steps = {step.__name__: step for step in (tests, notebooks, benchmark)}
    if unknown := set(sys.argv[1:]) - set(steps):
        sys.exit(f"There is no step called {', '.join(sorted(unknown))}.\n{__doc__}")
    if not find_spec("torch"):
        sys.exit(f"{sys.executable} has no torch. Name one that has: make gpu PYTHON=...")
    import torch

    if not torch.cuda.is_available():
        sys.exit(f"torch {torch.__version__} in {sys.executable} sees no CUDA device.")
    outcomes = {}
    for name in sys.argv[1:] or steps:
        start = time.monotonic()
        outcomes[name] = steps[name](), time.monotonic() - start
    for name, (passed, seconds) in outcomes.items():
        print(f"{name}: {'passed' if passed else 'FAILED'} in {seconds:.0f} s")
    sys.exit(not all(passed for passed, _ in outcomes.values()))


if __name__ == "__main__":
    main()
