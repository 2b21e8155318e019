"""A few model-written, model-labelled sentences to try an attack on. They are too few to measure with."""

from textattack.datasets import Dataset

_REVIEWS = (
    ("A warm and clever comedy.", 1),
    ("The plot is tedious and the jokes are stale.", 0),
    ("Her performance alone is worth the ticket.", 1),
    ("Two hours that feel like five.", 0),
    ("The director handles a painful subject with grace.", 1),
    ("A clumsy sequel that wastes its talented cast.", 0),
    ("Even the quiet scenes are gripping.", 1),
    ("The ending is predictable from the first minute.", 0),
    ("Beautifully filmed and surprisingly funny.", 1),
    ("The dialogue sounds wooden throughout.", 0),
)
_ENTITIES = (
    ("Marie Curie moved from Warsaw to Paris .", "B-PER I-PER O O B-LOC O B-LOC O"),
    ("Toyota builds cars in Japan .", "B-ORG O O O B-LOC O"),
    ("The United Nations has offices in Geneva .", "O B-ORG I-ORG O O O B-LOC O"),
    ("Charles Darwin sailed to Brazil .", "B-PER I-PER O O B-LOC O"),
    ("French farmers sell cheese to Germany .", "B-MISC O O O O B-LOC O"),
    ("Microsoft has its home near Seattle .", "B-ORG O O O O B-LOC O"),
    ("Jane Austen never left England .", "B-PER I-PER O O B-LOC O"),
    ("The Danube flows through Vienna and Budapest .", "O B-LOC O O B-LOC O B-LOC O"),
    ("Nokia is a Finnish company .", "B-ORG O O B-MISC O O"),
    ("Nelson Mandela led South Africa .", "B-PER I-PER O B-LOC I-LOC O"),
)


def reviews() -> Dataset:
    """Film reviews, labelled as in SST-2."""
    return Dataset(list(_REVIEWS), label_names=["negative", "positive"])


def entities() -> Dataset:
    """Sentences with a tag for each word, as in CoNLL-2003."""
    return Dataset(list(_ENTITIES))
