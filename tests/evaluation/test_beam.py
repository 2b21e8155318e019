from hf_firo.evaluation.beam import Beam


def test_a_beam_keeps_the_worst_distinct_texts_and_skips_empty_steps():
    steps = [lambda text: [text + end for end in "abbc"], lambda text: [], lambda text: [text + "!"]]
    beam = Beam("", steps, width=2)
    candidates = beam.next_level()
    assert candidates == ["a", "b", "c"]
    assert beam.keep(candidates, [1, 2, 1]) == 1
    assert beam.next_level() == ["b!", "a!"]
    assert beam.next_level() == []
