"""Distil one language model into another: torchrun --nproc-per-node 2 examples/distil.py

By default each rank takes its own passages, and never holds their logits. With --shard-classes the
ranks take the same passages, and each makes the logits of a part of the vocabulary.
It downloads both models, and needs the extra: pip install ".[examples]"
"""

import argparse
import os
import random
from pathlib import Path
from pydoc_data.topics import topics

import torch
import torch.distributed as dist
import torch.nn.functional as F
from memory import peak_megabytes
from torch import Tensor
from torch.distributed.device_mesh import DeviceMesh, init_device_mesh
from torch.distributed.tensor import DTensor, Replicate, Shard
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

import torchlemma

#: The teacher's hidden states and output weights, and then the student's.
Heads = list[Tensor]


def chunked_loss(heads: Heads, mask: Tensor, temperature: float) -> Tensor:
    """This rank's share of the mean over every rank's tokens."""
    count = mask.sum()
    dist.all_reduce(count)
    options = {"temperature": temperature, "mask": mask, "reduction": "mean"}
    return torchlemma.linear_kl_divergence(*heads, **options, token_count=count)


def sharded_loss(heads: Heads, mask: Tensor, temperature: float, mesh: DeviceMesh) -> Tensor:
    """The mean itself, on every rank."""
    ph, pw, qh, qw = (DTensor.from_local(x, mesh, [Replicate()]) for x in heads)
    p, q = (F.linear(h, w.redistribute(mesh, [Shard(0)])) for h, w in ((ph, pw), (qh, qw)))
    options = {"temperature": temperature, "mask": mask, "reduction": "mean"}
    return torchlemma.kl_divergence(p, q, space="logits", **options).to_local()


def usual_loss(heads: Heads, mask: Tensor, temperature: float) -> Tensor:
    p, q = ((F.linear(*pair) / temperature).log_softmax(-1) for pair in (heads[:2], heads[2:]))
    return F.kl_div(q, p, log_target=True, reduction="none").sum(-1)[mask == 1].mean()


def megabytes_of(loss, heads: Heads, *options) -> float:
    """How far memory rises while the loss and the student's two gradients are made."""
    heads = [x.detach().requires_grad_(k >= 2) for k, x in enumerate(heads)]
    return peak_megabytes(lambda: loss(heads, *options).backward(), heads[0].device.type)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--teacher", default="openai-community/gpt2", help="a name or a folder")
    parser.add_argument("--student", default="distilbert/distilgpt2")
    parser.add_argument("--text", type=Path, help="by default, Python's own help pages")
    parser.add_argument("--steps", type=int, default=8)
    parser.add_argument("--batch", type=int, default=8, help="passages for each rank")
    parser.add_argument("--temperature", type=float, default=2.0)
    parser.add_argument("--shard-classes", action="store_true")
    return parser.parse_args()


def main() -> None:
    options, device = arguments(), "cuda" if torch.cuda.is_available() else "cpu"
    if "RANK" not in os.environ:
        raise SystemExit("Start this with torchrun --nproc-per-node 2 examples/distil.py")
    mesh = init_device_mesh(device, (int(os.environ["WORLD_SIZE"]),))
    logging.disable_progress_bar()
    tokenizer = AutoTokenizer.from_pretrained(options.teacher)
    tokenizer.pad_token = tokenizer.eos_token
    teacher, student = (
        AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).to(device).eval()
        for name in (options.teacher, options.student)
    )
    teacher.requires_grad_(False)
    optimiser = torch.optim.AdamW(student.parameters(), lr=5e-5)

    text = options.text.read_text("utf-8") if options.text else "\n\n".join(topics.values())
    passages = sorted({" ".join(part.split()) for part in text.split("\n\n") if len(part) > 200})
    random.Random(0).shuffle(passages)
    if not options.shard_classes:
        passages = passages[dist.get_rank() :: mesh.size()]
    if len(passages) < 2 * options.batch:
        raise SystemExit(f"The text has too few paragraphs for batches of {options.batch}.")
    held_out, passages = passages[: options.batch], passages[options.batch :]

    def forward(batch: list[str]) -> tuple[Heads, Tensor, float]:
        tokens = tokenizer(
            batch, padding=True, truncation=True, max_length=128, return_tensors="pt"
        )
        tokens, heads = tokens.to(device), []
        for model in (teacher, student):
            heads += [model.base_model(**tokens).last_hidden_state, model.lm_head.weight]
        return heads, tokens.attention_mask, options.temperature

    def loss(*inputs) -> Tensor:
        return sharded_loss(*inputs, mesh) if options.shard_classes else chunked_loss(*inputs)

    def summed(x: Tensor) -> Tensor:
        if not options.shard_classes:
            dist.all_reduce(x)
        return x

    def say(line: str) -> None:
        if dist.get_rank() == 0:
            print(line, flush=True)

    for step in range(options.steps + 1):
        if step % 2 == 0 or step == options.steps:
            with torch.no_grad():
                say(f"step {step}: KL on held-out text {summed(loss(*forward(held_out))):.4f}")
        if step < options.steps:
            batch = random.Random(step).sample(passages, options.batch)
            (options.temperature**2 * loss(*forward(batch))).backward()
            for parameter in student.parameters():
                summed(parameter.grad)
            optimiser.step()
            optimiser.zero_grad()

    with torch.no_grad():
        inputs = forward(held_out)
    ours, usual = (megabytes_of(each, *inputs) for each in (loss, usual_loss))
    say(f"the loss on {inputs[1].numel()} tokens, {(inputs[1] == 0).sum()} of them padding:")
    say(f"  {ours:.0f} MB on each rank, and {usual:.0f} MB with log_softmax and kl_div")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
