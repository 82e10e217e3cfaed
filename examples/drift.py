"""How far does a language model drift when its weights move a little?

Loads a model by name, moves every weight by a relative 1e-5, and measures the KL divergence of
the two models' predictions at each token. Needs the extra: pip install ".[examples]"
"""

import argparse
import copy

import torch
import torch.nn.functional as F
from transformers import AutoModelForCausalLM, AutoTokenizer

import torchlemma

TEXT = (
    "The lighthouse keeper kept two clocks, and trusted neither. One had come with the tower and "
    "ran a little fast in winter; the other had been his mother's, and stopped whenever the wind "
    "was in the east. Each evening he wrote both times in a ledger, along with the moment when "
    "the sun touched the water, and each Sunday he worked out how wrong they had been. After "
    "thirty years he could tell the hour to the minute from the difference between them alone. "
    "The inspector who came to replace them with a radio signal asked why he had never simply "
    "bought a better clock. He said that he had thought about it, but then he would not have "
    "known how wrong it was."
)


def reference(p: torch.Tensor, q: torch.Tensor) -> torch.Tensor:
    """KL in float64, as a sum of terms that are never negative."""
    log_p, log_q = p.double().log_softmax(-1), q.double().log_softmax(-1)
    return (log_p.exp() * ((log_q - log_p).expm1() + (log_p - log_q))).sum(-1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name or a folder")
    parser.add_argument("--noise", type=float, default=1e-5, help="relative change of each weight")
    arguments = parser.parse_args()

    torch.manual_seed(0)
    tokens = AutoTokenizer.from_pretrained(arguments.model)(TEXT, return_tensors="pt").input_ids[
        :, :128
    ]
    model = AutoModelForCausalLM.from_pretrained(arguments.model, dtype=torch.float32).eval()
    moved = copy.deepcopy(model)
    with torch.no_grad():
        for weight in moved.parameters():
            weight.mul_(1 + arguments.noise * torch.randn_like(weight))
        p, q = model(tokens).logits[0], moved(tokens).logits[0]

    results = {
        "log_softmax and kl_div": F.kl_div(
            q.log_softmax(-1), p.log_softmax(-1), log_target=True, reduction="none"
        ).sum(-1),
        "torchlemma": torchlemma.kl_divergence(p, q, space="logits"),
    }
    exact, eps = reference(p, q), torch.finfo(torch.float32).eps
    print(f"{len(p)} tokens of {p.shape[1]} classes; the median KL is {exact.median():.2e}")
    for label, kl in results.items():
        error = ((kl - exact).abs() / exact).max() / eps
        print(f"{label:>22}: negative on {(kl < 0).sum():3} tokens, worst error {error:.2g} eps")


if __name__ == "__main__":
    main()
