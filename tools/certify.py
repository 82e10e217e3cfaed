"""Make certificates: python tools/certify.py [--all] [formula ...]

By default it renews those in certificates/bounds.json that are stale or missing.
"""

from __future__ import annotations

import argparse
import json
import time
from dataclasses import replace

import sampling
from certified import (
    DTYPES,
    SCOPES,
    STORED,
    as_stored,
    certificates,
    digest,
    narrowed,
    whole,
    with_labels,
)
from filelock import FileLock

from torchlemma import use_backend
from torchlemma.derive import Where
from torchlemma.derive.rounding.certifier import certify
from torchlemma.derive.rounding.claim import Claim, Verdict
from torchlemma.runtime.atomic import write_atomically

_SAMPLES = 200


def verdict(path: str, claim: Claim) -> Verdict:
    """The worst over the claim and its hard labels."""
    found = []
    for each in with_labels(path, claim):
        found.append(certify(each))
        if found[-1].bound is None:
            return found[-1]
    cases, boxes = sum(v.cases for v in found), sum(v.boxes for v in found)
    return Verdict(max(v.bound for v in found), cases, boxes)


def certificate(path: str, claim: Claim) -> dict:
    """The first of ever narrower claims that holds, and where the one before it failed."""
    attempts = [claim, *[replace(claim, away_from_kinks=True)] * claim.definition.has(Where)]
    attempts += [narrowed(path, each) for each in attempts if SCOPES[path].sizes]
    failures: dict[bool, Verdict] = {}
    for attempt in attempts:
        if (found := verdict(path, attempt)).bound is not None:
            break
        failures[bool(attempt.sizes)] = found
    record = {"bound": found.bound, "cases": found.cases, "boxes": found.boxes}
    record |= {"narrowed": bool(attempt.sizes), "away_from_kinks": attempt.away_from_kinks}
    if found.bound is None or attempt.sizes:
        failure = found if found.bound is None else failures[False]
        record["gave_up"] = {"reason": failure.reason, "near": failure.near}
    return record


def measured(path: str, entry: dict) -> dict:
    """With the worst error of each certified output on samples, over both CPU back ends."""
    for key, record in entry.items():
        if key != "digest" and record["bound"] is not None:
            output, dtype = key.split()
            claim, found = as_stored(path, output, dtype, record), []
            for backend in ["cpp", *["torch"] * (not claim.kernel)]:
                with use_backend(backend):
                    found += sampling.errors(path, output, claim, _SAMPLES).values()
            record["measured"] = round(max(found), 2)
    return entry


def store(path: str, entry: dict) -> None:
    with FileLock(STORED.with_suffix(".lock")):  # several may run at once
        found = certificates() | {path: entry}
        blocks = []
        for name in filter(found.__contains__, SCOPES):
            lines = ",\n".join(f' "{key}": {json.dumps(x)}' for key, x in found[name].items())
            blocks.append(f'"{name}": {{\n{lines}\n}}')
        write_atomically(STORED, ("{\n" + ",\n".join(blocks) + "\n}\n").encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formulas", nargs="*", help="such as softplus.softplus")
    parser.add_argument("--all", action="store_true", help="the fresh ones too")
    arguments = parser.parse_args()
    if unknown := set(arguments.formulas) - set(SCOPES):
        parser.error(f"tools/certified.py does not list {', '.join(sorted(unknown))}")
    for path in arguments.formulas or SCOPES:
        entry = {"digest": digest(path)}
        fresh = certificates().get(path, {}).get("digest") == entry["digest"]
        if fresh and not (arguments.all or arguments.formulas):
            continue
        for dtype in DTYPES:
            for output, claim in whole(path, dtype).items():
                start = time.process_time()
                entry[f"{output} {dtype}"] = found = certificate(path, claim)
                print(
                    f"{path} {output} {dtype}: {found}, {time.process_time() - start:.0f} s",
                    flush=True,
                )
        store(path, measured(path, entry))


if __name__ == "__main__":
    main()
