"""Whole training steps: with nothing changed but the import, and under `diagnose`."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import pairwise

import torch
from measure import duration, interleaved, table
from torch import nn

import torchlemma


def mlp(*sizes):
    layers = [nn.Linear(a, b) for a, b in pairwise(sizes)]
    return nn.Sequential(*[part for layer in layers for part in (layer, nn.Tanh())][:-1])


def gpt(F, _D):
    """Two layers of width 128, on 4 sequences of 64 tokens and GPT-2's vocabulary."""
    layer = nn.TransformerEncoderLayer(128, 4, 512, 0.0, batch_first=True, norm_first=True)
    body = nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)
    embed, place, tokens = (
        nn.Embedding(50257, 128),
        nn.Embedding(64, 128),
        torch.randint(50257, (4, 65)),
    )
    causal = nn.Transformer.generate_square_subsequent_mask(64)

    def loss():
        states = body(embed(tokens[:, :-1]) + place.weight, causal, is_causal=True)
        logits = F.linear(states / 128, embed.weight)
        return F.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten())

    return [embed, place, body], loss


def vae(_F, D):
    """128 binary images of 784 pixels, and 20 latent dimensions."""
    encoder, decoder, images = mlp(784, 400, 40), mlp(20, 400, 784), torch.rand(128, 784).round()

    def loss():
        mean, log_scale = encoder(images).chunk(2, -1)
        posterior = D.Normal(mean, log_scale.exp())
        fit = D.Bernoulli(logits=decoder(posterior.rsample())).log_prob(images).sum(-1)
        return (D.kl_divergence(posterior, D.Normal(0.0, 1.0)).sum(-1) - fit).mean()

    return [encoder, decoder], loss


def ppo(F, D):
    """A minibatch of 128 states, with 6 actions."""
    actor, critic, states = mlp(8, 64, 64, 6), mlp(8, 64, 64, 1), torch.randn(128, 8)
    actions, (old, advantages, returns) = torch.randint(6, (128,)), torch.randn(3, 128)

    def loss():
        policy = D.Categorical(logits=actor(states))
        ratio = (policy.log_prob(actions) + 1.8 - old / 10).exp()
        gain = torch.minimum(ratio * advantages, ratio.clamp(0.8, 1.2) * advantages).mean()
        return F.mse_loss(critic(states)[:, 0], returns) / 2 - gain - policy.entropy().mean() / 100

    return [actor, critic], loss


def actor_critic(F, D):
    """An episode of 50 steps, with a distribution and a loss for each."""
    network, states, returns = mlp(4, 128, 3), torch.randn(50, 4), torch.randn(50)

    def term(state, earned):
        outputs = network(state)
        policy, value = D.Categorical(outputs[:2].softmax(-1)), outputs[2]
        advantage = earned - value.detach()
        return F.smooth_l1_loss(value, earned) - policy.log_prob(policy.sample()) * advantage

    return [network], lambda: torch.stack([*map(term, states, returns)]).sum()


STEPS = {"a small GPT": gpt, "a VAE": vae, "discrete PPO": ppo, "actor-critic": actor_critic}


def step_of(make, *modules):
    torch.manual_seed(0)
    parts, loss = make(*modules)
    optimiser = torch.optim.Adam(nn.ModuleList(parts).parameters(), 1e-5)

    def step():
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()

    return step


def speed():
    rows = []
    for name, make in STEPS.items():
        ours = step_of(make, torchlemma.functional, torchlemma.distributions)
        mine, eager = interleaved([ours, step_of(make, nn.functional, torch.distributions)])
        rows.append([name, duration(mine), f"{eager / mine:.2f}x"])
    return table(["", "time", "against eager"], rows)


@cache
def _run_of(name, is_watched):
    step, watch = step_of(STEPS[name], nn.functional, torch.distributions), torchlemma.diagnose()
    seconds = interleaved([step], 1.0)[0]
    return step, seconds, watch.__enter__() if is_watched else None, watch


def _turn(name, is_watched, count):
    step, seconds, report, _ = _run_of(name, is_watched)
    start = time.perf_counter()
    for _ in range(count):
        step()
    return time.perf_counter() - start if count else seconds, report


def diagnosed(turns=60):
    """A watched process and a plain one take turns of half a second. Every check is paid for."""
    rows, spawn = [], multiprocessing.get_context("spawn")
    for name in STEPS:
        with ProcessPoolExecutor(1, spawn) as plain, ProcessPoolExecutor(1, spawn) as watched:
            count = round(0.5 / plain.submit(_turn, name, 0, 0).result()[0])
            totals = [0.0, 0.0]
            for k, process in [*enumerate([plain, watched])] * turns:
                seconds, report = process.submit(_turn, name, k, count).result()
                totals[k] += seconds
        counts = (f"{n:,}" for n in (turns * count, report.calls, report.checked))
        rows.append([name, *counts, f"{totals[1] / totals[0]:.2f}"])
    return table(["", "steps", "calls", "checked", "times as long"], rows)
