import pytest
from sentence_transformers import CrossEncoder, SentenceTransformer


@pytest.fixture(scope="session")
def fix_teh():
    return lambda texts: [text.replace("teh", "the") for text in texts]


@pytest.fixture(scope="session")
def embedder(tiny_backbone):
    return SentenceTransformer(str(tiny_backbone), prompts={"query": "teh query: ", "document": "teh text: "})


@pytest.fixture(scope="session")
def reranker(tiny_backbone):
    return CrossEncoder(str(tiny_backbone), num_labels=1)
