from itertools import product
from random import Random

import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, BertConfig, pipeline

VERDICTS = [["bad", "dull", "awful"], ["good", "fine", "superb"]]
SUBJECTS = ["film", "story", "acting", "music", "ending", "script", "cast", "plot", "score", "humour"]
FORMS = ["the {} was {}", "that {} is {}", "this {} seems {}"]


@pytest.fixture(scope="session")
def reviews():
    """Texts and labels. Two words of each text agree on its label."""
    rows = [
        (f"{form.format(subject, first)} and {second}", label)
        for label, words in enumerate(VERDICTS)
        for form, subject, first, second in product(FORMS, SUBJECTS, words, words)
        if first != second
    ]
    return [*map(list, zip(*Random(0).sample(rows, len(rows)), strict=True))]


@pytest.fixture(scope="session")
def untrained(tiny_backbone):
    def make(**options):
        torch.manual_seed(0)
        model = AutoModelForSequenceClassification.from_pretrained(tiny_backbone, **options)
        return pipeline("text-classification", model=model, tokenizer=AutoTokenizer.from_pretrained(tiny_backbone))

    return make


@pytest.fixture(scope="session")
def brittle(tiny_backbone, reviews, tmp_path_factory):
    """The folder of a classifier that has seen only clean text."""
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = AutoModelForSequenceClassification.from_config(BertConfig(**sizes, id2label={0: "negative", 1: "positive"}))
    tokenizer, optimizer = AutoTokenizer.from_pretrained(tiny_backbone), torch.optim.Adam(model.parameters(), 0.01)
    inputs = tokenizer(reviews[0], padding=True, return_tensors="pt")
    for _ in range(60):
        model(**inputs, labels=torch.tensor(reviews[1])).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(folder := tmp_path_factory.mktemp("brittle"))
    tokenizer.save_pretrained(folder)
    return folder
