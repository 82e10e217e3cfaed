"""Fine-tune a language model, and then reinforce it: python examples/finetune.py

Each phase runs twice from the same weights on the same tokens: with torchlemma's heads, and with
the usual recipe on all the logits. It prints both curves, and the memory that a whole step takes.
It downloads the model, and needs the extra: pip install ".[examples]"
"""

import argparse
import copy
import random
from collections.abc import Callable
from functools import partial
from pydoc_data.topics import topics
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from memory import peak_megabytes
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

import torchlemma

PROMPTS = ["The function returns", "A class is", "When an exception", "The value of"]
GROUP, TEMPERATURE, PENALTY, CLIP = 4, 0.9, 0.04, 0.2


class Batch(NamedTuple):
    tokens: Tensor
    attention: Tensor
    counts: Tensor  # whether each token after the first is one to learn from

    def head_inputs(self, model: Any) -> tuple[Tensor, Tensor, Tensor]:
        """Each token's hidden state, the output weights, and the token that comes next."""
        hidden = model.base_model(self.tokens, attention_mask=self.attention).last_hidden_state
        return hidden[:, :-1], model.lm_head.weight, self.tokens[:, 1:]


class Ours:
    @staticmethod
    def cross_entropy(model: Any, batch: Batch) -> Tensor:
        return torchlemma.linear_cross_entropy(*batch.head_inputs(model), mask=batch.counts)

    @staticmethod
    def log_probs(model: Any, batch: Batch) -> Tensor:
        options = {"temperature": TEMPERATURE, "mask": batch.counts}
        return torchlemma.linear_log_probs(*batch.head_inputs(model), **options)

    # GRPO as it is usually written descends k3. The gradient of k2 is the one with no bias.
    k3 = staticmethod(torchlemma.kl_estimate)


class Recipe:
    @staticmethod
    def cross_entropy(model: Any, batch: Batch) -> Tensor:
        hidden, weight, target = batch.head_inputs(model)
        target = target.masked_fill(~batch.counts, -100)
        return F.cross_entropy(F.linear(hidden, weight).flatten(0, 1), target.flatten())

    @staticmethod
    def log_probs(model: Any, batch: Batch) -> Tensor:
        hidden, weight, index = batch.head_inputs(model)
        log_p = (F.linear(hidden, weight) / TEMPERATURE).log_softmax(-1)
        return log_p.gather(-1, index[..., None])[..., 0] * batch.counts

    @staticmethod
    def k3(log_ratio: Tensor) -> Tensor:
        return (-log_ratio).exp() - 1 + log_ratio


def grpo(way: Any, batch: Batch, advantages: Tensor, start: Any) -> Callable[[Any], list[Tensor]]:
    """The clipped objective on samples from the model at the `start`, its reference too."""
    with torch.no_grad():
        reference = way.log_probs(start, batch)

    def objective(model: Any) -> list[Tensor]:
        log_ratio = way.log_probs(model, batch) - reference
        ratio = log_ratio.exp()
        gains = torch.minimum(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages)
        gain, kl = gains[batch.counts].mean(), way.k3(log_ratio)[batch.counts].mean()
        return [PENALTY * kl - gain, kl]

    return objective


def train(
    start: Any, objectives: list[Callable], rate: float
) -> tuple[Any, list[list[float]], float]:
    """The model after a step on each, their results, and the most megabytes that one took."""
    model, curve, peaks = copy.deepcopy(start), [], []
    optimiser = torch.optim.AdamW(model.parameters(), lr=rate)

    def step(objective: Callable) -> None:
        results = objective(model)
        results[0].backward()
        curve.append([x.item() for x in results])

    for objective in objectives:
        peaks.append(peak_megabytes(partial(step, objective), model.device.type))
        optimiser.step()
        optimiser.zero_grad()
    return model, curve, max(peaks)


def compare(title: str, names: list[str], runs: list[Any]) -> None:
    (_, ours, our_peak), (_, theirs, their_peak) = runs
    print(f"{title}: ours, and the recipe's")
    for step, pairs in enumerate(zip(ours, theirs, strict=True)):
        columns = (f"{name} {a:9.6f} {b:9.6f}" for name, a, b in zip(names, *pairs, strict=True))
        print(f"  step {step}:", "   ".join(columns))
    print(f"  forward and backward: {our_peak:,.0f} MB, and {their_peak:,.0f} MB", flush=True)


def supervised(model: Any, tokenizer: Any, steps: int, size: int) -> Any:
    """On paragraphs of Python's own help pages."""
    text = "\n\n".join(topics.values())
    passages = sorted({" ".join(part.split()) for part in text.split("\n\n") if len(part) > 200})
    batches, options = [], {"padding": True, "truncation": True, "max_length": 128}
    for step in range(steps):
        chosen = random.Random(step).sample(passages, size)
        given = tokenizer(chosen, **options, return_tensors="pt").to(model.device)
        batches.append(
            Batch(given.input_ids, given.attention_mask, given.attention_mask[:, 1:] > 0)
        )

    def objective(way: Any, batch: Batch, model: Any) -> list[Tensor]:
        return [way.cross_entropy(model, batch)]

    runs = [
        train(model, [partial(objective, way, b) for b in batches], 5e-5) for way in (Ours, Recipe)
    ]
    compare("fine-tuning", ["loss"], runs)
    return runs[0][0]


def reinforced(model: Any, tokenizer: Any, steps: int) -> None:
    """A completion is rewarded for not repeating itself. One batch of samples serves all steps."""
    prompts = tokenizer(PROMPTS, return_tensors="pt").to(model.device)
    sampling = {"do_sample": True, "temperature": TEMPERATURE, "top_k": 0, "max_new_tokens": 61}
    torch.manual_seed(0)
    end = tokenizer.eos_token_id
    tokens = model.generate(**prompts, **sampling, num_return_sequences=GROUP, pad_token_id=end)
    length = prompts.input_ids.shape[1]
    counts = (tokens[:, :-1] == end).cumsum(1) == 0  # up to and including the end of text
    counts[:, : length - 1] = False
    rewards = [
        len(row[kept].unique()) / int(kept.sum())
        for row, kept in zip(tokens[:, 1:], counts, strict=True)
    ]
    groups = torch.tensor(rewards, device=model.device).view(-1, GROUP)
    # These rewards differ by far more than rounding, or not at all, so they need no eps.
    advantages = torchlemma.standardize(groups, -1).view(-1, 1)

    batch = Batch(tokens, torch.ones_like(tokens), counts)
    runs = [
        train(model, [grpo(way, batch, advantages, model)] * steps, 2e-6) for way in (Ours, Recipe)
    ]
    compare("GRPO", ["loss", "KL"], runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name or a folder")
    parser.add_argument("--steps", type=int, default=8, help="of fine-tuning")
    parser.add_argument("--batch", type=int, default=8, help="passages in a step")
    parser.add_argument("--updates", type=int, default=3, help="of GRPO")
    options = parser.parse_args()
    if min(options.steps, options.batch, options.updates) < 1:
        parser.error("--steps, --batch and --updates must be at least 1")
    logging.disable_progress_bar()
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    tokenizer.pad_token = tokenizer.eos_token
    # No dropout, so that the two runs can be compared.
    model = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32).eval()
    model = model.to("cuda" if torch.cuda.is_available() else "cpu")
    model = supervised(model, tokenizer, options.steps, options.batch)
    reinforced(model, tokenizer, options.updates)


if __name__ == "__main__":
    main()
