"""Hugging Face's Trainer, on distilgpt2 and paragraphs of Python's help pages.

Like the other programs here, it knows nothing of torchlemma, and is there to be diagnosed.
Its arguments are those of `TrainingArguments`, such as --bf16.
"""

from pydoc_data.topics import topics

import transformers

MODEL = "distilbert/distilgpt2"

parser = transformers.HfArgumentParser(transformers.TrainingArguments)
parser.set_defaults(max_steps=60, per_device_train_batch_size=2, save_strategy="no")
(arguments,) = parser.parse_args_into_dataclasses()

tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
tokenizer.pad_token = tokenizer.eos_token
paragraphs = [" ".join(x.split()) for page in topics.values() for x in page.split("\n\n")]
transformers.Trainer(
    transformers.AutoModelForCausalLM.from_pretrained(MODEL),
    arguments,
    transformers.DataCollatorForLanguageModeling(tokenizer, mlm=False),
    train_dataset=[tokenizer(x, max_length=64, truncation=True) for x in paragraphs if len(x) > 99],
).train()
