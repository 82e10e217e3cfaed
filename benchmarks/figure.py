"""The figure on the book's front page."""

import io

import peers
import textbook
import torch
from matplotlib.figure import Figure
from mpmath import mp

import torchlemma
from torchlemma.accuracy import nearby_rows


def front():
    distances = torch.logspace(0, -6, 400, dtype=torch.float64)
    teacher, student = nearby_rows(distances, length=100)
    with mp.workprec(200):
        rows = zip(teacher.tolist(), student.tolist(), strict=True)
        exact = torch.tensor([float(textbook.kl_divergence(*r, space="logits")[0]) for r in rows])
    usual = peers.kl_divergence(teacher, student)
    ours = torchlemma.kl_divergence(teacher, student, space="logits")

    figure = Figure(figsize=(7, 3.9), dpi=170, layout="constrained")
    panel = figure.subplots()
    panel.axhspan(-1, 0, color="#d1495b", alpha=0.08, lw=0)
    panel.plot(exact, usual, "o", ms=3.5, color="#d1495b", label="log_softmax and kl_div")
    panel.plot(exact, ours, "o", ms=1.8, color="#00798c", label="torchlemma")
    panel.text(
        0.02, 0.2, "negative, which no KL can be", color="#a32d3f", transform=panel.transAxes
    )
    panel.set_yscale("symlog", linthresh=1e-13)
    panel.set(xscale="log", xlim=(1, 1e-13), ylim=(-1e-5, 1), ylabel="computed in float32")
    panel.set(xlabel="exact KL, as the student closes in on its teacher")
    panel.set_yticks([1, 1e-4, 1e-8, 0, -1e-8])
    panel.spines[["top", "right"]].set_visible(False)
    panel.legend(frameon=False, markerscale=2)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
