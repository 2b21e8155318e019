import pickle

import numpy as np
import pandas
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from hf_firo import Denoiser
from hf_firo.guarding.scikit import DenoisingTransformer

NOISY, CLEAN = "I recieved teh parcel.", "I received the parcel."


@pytest.mark.filterwarnings("ignore:Can't test estimator")
def test_the_estimator_checks_that_need_no_numbers():
    estimator_checks.check_estimator(DenoisingTransformer())
    for name in (
        "estimator_cloneable",
        "estimator_repr",
        "estimator_tags_renamed",
        "valid_tag_types",
        "mixin_order",
        "no_attributes_set_in_init",
        "parameters_default_constructible",
        "do_not_raise_errors_in_init_or_set_params",
        "get_params_invariance",
        "set_params",
    ):
        getattr(estimator_checks, f"check_{name}")("DenoisingTransformer", DenoisingTransformer())


@pytest.mark.parametrize(
    "form",
    [
        lambda text: [text, None],
        lambda text: np.array([[text], [np.nan]], dtype=object),
        lambda text: pandas.Series([text, None], index=[5, 2]),
        lambda text: pandas.DataFrame({"a": [text, None], "b": ["Fine.", text]}),
    ],
)
def test_the_form_is_kept(form):
    given = form(NOISY)
    assert repr(DenoisingTransformer().fit_transform(given)) == repr(form(CLEAN))
    assert repr(given) == repr(form(NOISY))


def test_in_a_pipeline():
    steps = make_pipeline(DenoisingTransformer(vocabulary=["teh"]), CountVectorizer())
    model = clone(make_column_transformer((steps, "text"), verbose_feature_names_out=False))
    saved = pickle.dumps(model.fit(pandas.DataFrame({"text": [NOISY]})))
    assert len(saved) < 10_000
    assert list(pickle.loads(saved).get_feature_names_out()) == ["parcel", "received", "teh"]


def test_bad_input():
    with pytest.raises(ValueError, match="noise"):
        DenoisingTransformer(noise="loud").fit([NOISY])
    with pytest.raises(ValueError, match="one string"):
        DenoisingTransformer().transform(NOISY)


def test_set_output_keeps_texts_for_a_vectorizer():
    steps = clone(make_pipeline(DenoisingTransformer()).set_output(transform="pandas"))
    assert steps.fit_transform([NOISY]).equals(pandas.Series([CLEAN]))
    assert steps.fit_transform(np.array([[NOISY, "Fine."]])).to_dict("list") == {"x0": [CLEAN], "x1": ["Fine."]}
    assert list(steps.get_feature_names_out()) == ["x0", "x1"]
    assert list(make_pipeline(steps, CountVectorizer()).fit([NOISY])[-1].vocabulary_) == ["received", "the", "parcel"]
    table = pandas.DataFrame({"text": [NOISY], "n": [1]}, index=[7])
    columns = make_column_transformer((DenoisingTransformer(), ["text"]), remainder="passthrough")
    assert columns.set_output(transform="pandas").fit_transform(table).loc[7].tolist() == [CLEAN, 1]
    with pytest.raises(ValueError, match="one of"):
        DenoisingTransformer().set_output(transform="arrow")


def test_options_that_were_saved_with_a_model_hold(tmp_path):
    Denoiser(noise="attack").save_pretrained(tmp_path)
    assert DenoisingTransformer(model=tmp_path).transform(["you are a l.o.s.e.r"]) == ["you are a loser"]
