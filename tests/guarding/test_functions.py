import inspect
import pickle

import numpy as np
import pandas
import pyarrow as pa
import pytest

from hf_firo import guard


def echo(texts, suffix=None):
    """Gives back what it gets."""
    return texts if suffix is None else (texts, suffix)


@pytest.mark.parametrize(
    "form",
    [
        lambda text: text,
        lambda text: [text, None, [text]],
        lambda text: (text, text),
        lambda text: {"text": text, "id": "teh"},
        lambda text: [{"role": "system", "content": "teh"}, {"role": "user", "content": text}],
        lambda text: np.array([[text]]),
        lambda text: pandas.Series([text, None], index=[7, 3], name="teh"),
        lambda text: [],
    ],
)
def test_the_first_argument_keeps_its_form(fix_teh, form):
    assert repr(guard(echo, fix_teh)(form("teh end"), "teh")) == repr((form("the end"), "teh"))


def test_it_passes_for_the_function(fix_teh):
    guarded = guard(echo, fix_teh)
    assert guarded(suffix="teh", texts="teh") == ("the", "teh")
    assert (guarded.__name__, inspect.signature(guarded)) == ("echo", inspect.signature(echo))
    assert pickle.loads(pickle.dumps(guard(echo, echo)))("a") == "a"


def test_an_iterator_stays_lazy(fix_teh):
    texts = iter(["teh"] * 3)
    assert guard(next, fix_teh)(texts) == "the"
    output, repairs = guard(list, fix_teh)(texts, return_corrections=True)
    assert output == [repair["denoised_text"] for repair in repairs] == ["the"] * 2


def test_no_text_slips_by(fix_teh):
    assert guard(echo, fix_teh)(pa.array(["teh"])) == ["the"]
    for hidden in (b"teh", {"body": "teh"}, pandas.DataFrame({"text": ["teh"]}), [iter(["teh"])], object()):
        with pytest.raises(TypeError, match="Expected"):
            guard(echo, fix_teh)(hidden)


def test_the_other_methods_of_a_callable_object_are_refused(fix_teh):
    class Model:
        __call__ = batch = lambda self, texts: texts

    with pytest.raises(AttributeError, match="go round"):
        guard(Model(), fix_teh).batch(["teh"])
