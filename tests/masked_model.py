"""A tiny masked language model that knows some facts, and pairs that only those facts explain."""

import string

import numpy as np
import torch
from transformers import BertConfig, BertForMaskedLM, BertTokenizer

from tests.world import World, write_rows

PROMPT = "{term} is {mask} or {mask}"


def save_masked_model(folder, facts, steps=250):
    """`facts` gives each word the word that fills the prompt's first mask."""
    words = sorted({*facts, *facts.values(), "is", "or"})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, "[", "]", "mask"]
    tokenizer = BertTokenizer({token: number for number, token in enumerate(tokens)})
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = BertForMaskedLM(BertConfig(vocab_size=len(tokens), max_position_embeddings=32, **sizes)).eval()
    texts = tokenizer([PROMPT.format(term=word, mask="[MASK]") for word in facts], return_tensors="pt")
    answers = torch.tensor(tokenizer.convert_tokens_to_ids(list(facts.values())))
    # At a rate of 0.01, it never leaves its plateau on some processors.
    optimizer = torch.optim.Adam(model.parameters(), 0.003)
    for _ in range(steps):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(**texts).logits[:, 3], answers).backward()
        optimizer.step()
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)
    return folder


def make_facts(folder, kinds=8, members=200):
    """A world whose vectors and spellings are noise, and each member's kind. Its test members are new."""
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list(string.ascii_lowercase), 7)) for _ in range(kinds + members)]
    facts = {word: words[at % kinds] for at, word in enumerate(words[kinds:])}
    rows = []
    for member, kind in facts.items():
        other = words[(words.index(kind) + rng.integers(1, kinds)) % kinds]
        rows += [(member, kind, "hyper"), (member, other, "false")]
    world = World(folder, rows[:300], rows[300:], [])
    write_rows(world.train, world.train_rows)
    write_rows(world.test, world.test_rows)
    lines = [" ".join([word, *(f"{value:.2f}" for value in rng.normal(size=8))]) for word in words]
    world.vectors.write_text("\n".join(lines))
    return world, facts
