import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import pytest
from transformers import BertForMaskedLM, pipeline

from hf_firo.engine.streaming import denoise_stream
from hf_firo.pipeline import workers
from hf_firo.pipeline.workers import map_in_workers, stream_in_workers

TEXTS = [f"I recieved teh parcel {number}." if number % 3 else "" for number in range(200)]


def with_process(process, job):
    return job, process


def end_at_five(_, job):
    return os._exit(1) if job == 5 else job


def test_other_processes_answer_in_order_and_do_not_read_far_ahead():
    jobs = iter(range(1000))
    answers = map_in_workers(with_process, os.getpid, jobs, 2)
    numbers, processes = zip(*(next(answers) for _ in range(100)), strict=True)
    assert numbers == tuple(range(100))
    assert os.getpid() not in processes[1:]
    assert len(list(jobs)) > 850
    before = len(multiprocessing.active_children())
    answers.close()
    assert len(multiprocessing.active_children()) <= before - 1


def test_a_dead_worker_is_an_error():
    with pytest.raises(ChildProcessError, match="worker ended"):
        list(map_in_workers(end_at_five, os.getpid, range(20), 2))


@pytest.mark.parametrize("container", [list, iter])
def test_workers_give_the_same_results(denoise, container):
    assert list(denoise(container(TEXTS), batch_size=7, num_workers=2)) == denoise(TEXTS, batch_size=7)


def test_results_before_a_bad_text_are_not_lost(denoise):
    results = denoise(iter([*TEXTS, None]), batch_size=10, num_workers=2)
    assert len([next(results) for _ in TEXTS]) == 200
    with pytest.raises(TypeError, match="position 200"):
        next(results)


def test_spawned_workers_know_the_users_words(denoise, monkeypatch):
    spawning = partial(ProcessPoolExecutor, mp_context=multiprocessing.get_context("spawn"))
    monkeypatch.setattr(workers, "ProcessPoolExecutor", spawning)
    results = denoise(["We zorbulte teh data."] * 2, vocabulary=["zorbulate"], batch_size=1, num_workers=2)
    assert [result["denoised_text"] for result in results] == ["We zorbulate the data."] * 2


@pytest.mark.parametrize("noise", ["human", "ocr"])
def test_a_stream_keeps_its_blocks_of_code_and_broken_words(french_model, noise):
    pieces = ["Teh code is impor-\n", "tant:\n```\n", "teh end\n", "teh end\n", "```\nTeh end, teh", " end.\n"] * 9
    engine = partial(pipeline("text-denoising", model=str(french_model)).engine, noise=noise, ignore="^Teh code")
    assert list(stream_in_workers(engine, pieces, 2)) == list(denoise_stream(engine(), pieces))


def test_a_bad_count(denoise):
    with pytest.raises(ValueError, match="num_workers"):
        denoise(TEXTS, num_workers=-1)


def test_a_rescorer_on_another_device_stays_in_this_process(denoise, tiny_backbone):
    on_cpu = BertForMaskedLM.from_pretrained(tiny_backbone)
    assert denoise.light.with_options(rescorer=on_cpu).workers(2) == 2
    assert denoise.light.with_options(rescorer=on_cpu.to("meta")).workers(2) == 1
