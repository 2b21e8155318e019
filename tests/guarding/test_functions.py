import asyncio
import inspect
import pickle
import subprocess
import sys
import threading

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
    for hidden in (b"teh", {"body": b"teh"}, pandas.DataFrame({"term": ["teh"]}), [iter(["teh"])], object()):
        with pytest.raises(TypeError, match="Expected"):
            guard(echo, fix_teh)(hidden)


def test_the_other_methods_of_a_callable_object_are_refused(fix_teh):
    class Model:
        __call__ = batch = lambda self, texts: texts

    with pytest.raises(AttributeError, match="go round"):
        guard(Model(), fix_teh).batch(["teh"])


@guard(noise="query")
def search(query, limit=10):
    return query, limit


def test_the_decorator_takes_options():
    assert search("teh end", limit=1) == ("the end", 1)
    assert search.denoiser.options().noise == "query"
    assert pickle.loads(pickle.dumps(search)) is search


def test_methods(fix_teh):
    guarding = guard(denoiser=fix_teh)

    class Index(dict):
        @guard
        def search(self, words):
            return self, words

        outer = classmethod(guarding(lambda cls, words: (cls, words)))
        inner = guarding(classmethod(lambda cls, words: (cls, words)))
        static = guarding(staticmethod(lambda words: words))

    index = Index(text="teh end")
    assert index.search("teh end") == index.search(words="teh end") == (index, "the end")
    assert Index.search(index, "teh end") == (index, "the end")
    assert list(inspect.signature(index.search).parameters) == ["words"]
    assert index.outer("teh") == Index.outer("teh") == index.inner("teh") == Index.inner("teh") == (Index, "the")
    assert index.static("teh") == Index.static("teh") == "the"


def test_what_a_function_changes_in_place_reaches_the_caller(fix_teh):
    def reply(message, state):
        state["history"].append(message)
        state["turns"] = state.pop("before") + 1
        return state["history"][0]

    def streamed(message, state):
        yield reply(message, state)

    async def awaited(message, state):
        return reply(message, state)

    for function, finish in ((reply, str), (streamed, "".join), (awaited, asyncio.run)):
        state = {"history": (history := ["teh start"]), "before": 1, "note": "teh"}
        assert finish(guard(function, fix_teh)("teh end", state)) == "the start"
        assert state == {"history": ["teh start", "the end"], "turns": 2, "note": "teh"} and state["history"] is history


async def later(text):
    return text


def test_async_functions(fix_teh):
    class Model:
        method = guard(lambda self, text: later(text), fix_teh)

        async def __call__(self, text):
            return text

    for guarded in (guard(later, fix_teh), guard(Model(), fix_teh), Model().method):
        assert asyncio.run(guarded("teh")) == "the"
        output, [repair] = asyncio.run(guarded("teh", return_corrections=True))
        assert output == repair["denoised_text"] == "the"
    assert inspect.iscoroutinefunction(guard(later, fix_teh)) and not inspect.iscoroutinefunction(guard(echo, fix_teh))


def test_async_streams(fix_teh):
    async def each(texts):
        async for text in texts:
            yield text

    async def words(text):
        for word in text.split():
            yield word

    async def listed(stream):
        return [item async for item in stream]

    assert asyncio.run(listed(guard(each, fix_teh)(words("teh end")))) == ["the", "end"]
    [(word, [repair])] = asyncio.run(listed(guard(words, fix_teh)("teh", return_corrections=True)))
    assert word == repair["denoised_text"] == "the"
    assert inspect.isasyncgenfunction(guard(words, fix_teh))


@pytest.mark.parametrize("form", [str, lambda text: iter([text])])
def test_the_event_loop_runs_while_a_text_is_repaired(form):
    began, loop_ran = threading.Event(), threading.Event()

    def slow(texts):
        began.set()
        return [str(loop_ran.wait(20))] * len(texts)

    async def joined(texts):
        return "".join(texts)

    async def main():
        call = asyncio.create_task(guard(joined, slow)(form("text")))
        while not began.is_set():
            await asyncio.sleep(0.001)
        loop_ran.set()
        return await call

    assert asyncio.run(main()) == "True"


def test_guarding_a_function_imports_no_torch():
    code = "import hf_firo, sys; print(hf_firo.guard(str)('I recieved it'), {'torch', 'transformers'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "I received it set()"
