"""TRL's generalised knowledge distillation, of a teacher into distilgpt2."""

import argparse
from pydoc_data.topics import topics

from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl.experimental.gkd import GKDConfig, GKDTrainer

STUDENT = "distilbert/distilgpt2"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--teacher", default="openai-community/gpt2")
parser.add_argument("--beta", type=float, default=0.5, help="0 and 1 are the two KLs")
parser.add_argument("--rate", type=float, default=1e-6)
arguments = parser.parse_args()

tokenizer = AutoTokenizer.from_pretrained(STUDENT)
tokenizer.pad_token = tokenizer.eos_token
tokenizer.chat_template = "{% for message in messages %}{{ message.content }}{% endfor %}"
paragraphs = [x.split() for page in topics.values() for x in page.split("\n\n")]
chats = [
    [
        {"role": "user", "content": " ".join(words[:8])},
        {"role": "assistant", "content": " " + " ".join(words[8:32])},
    ]
    for words in paragraphs
    if len(words) >= 32
]
GKDTrainer(
    AutoModelForCausalLM.from_pretrained(STUDENT),
    AutoModelForCausalLM.from_pretrained(arguments.teacher),
    GKDConfig(
        max_steps=30,
        per_device_train_batch_size=2,
        learning_rate=arguments.rate,
        beta=arguments.beta,
        lmbda=0,  # the text is given, and not sampled
        bf16=False,
        save_strategy="no",
    ),
    train_dataset=Dataset.from_dict({"messages": chats}),
    processing_class=tokenizer,
).train()
