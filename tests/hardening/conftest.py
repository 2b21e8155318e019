from itertools import product
from random import Random

import pytest
import torch
from transformers import AutoModelForSequenceClassification, BertTokenizerFast, pipeline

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
        return pipeline("text-classification", model=model, tokenizer=BertTokenizerFast.from_pretrained(tiny_backbone))

    return make


@pytest.fixture(scope="session")
def brittle(untrained, reviews, tmp_path_factory):
    """The folder of a classifier that has learned only the first of the two words."""
    classifier = untrained(id2label={0: "negative", 1: "positive"}, label2id={"negative": 0, "positive": 1})
    texts, labels = reviews
    random, optimizer = Random(0), torch.optim.Adam(classifier.model.parameters(), 0.01)
    for _ in range(60):
        misleading = [f"{text.rpartition(' ')[0]} {random.choice(random.choice(VERDICTS))}" for text in texts]
        inputs = classifier.tokenizer(misleading, padding=True, return_tensors="pt")
        classifier.model(**inputs, labels=torch.tensor(labels)).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    classifier.save_pretrained(folder := tmp_path_factory.mktemp("brittle"))
    return folder
