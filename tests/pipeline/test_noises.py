"""What each `noise` repairs and leaves alone. The examples are model-written."""

import tracemalloc
from pathlib import Path
from random import Random

import pytest
from transformers import pipeline

from hf_firo.engine.corrections import apply_corrections
from hf_firo.engine.settings import NOISES
from hf_firo.engine.streaming import denoise_stream

REPAIRED = {
    "human": {
        "three joined words": ("Just sendmethe report today.", "Just send me the report today."),
        "joined and misspelt": ("It lay under thetabel all week.", "It lay under the table all week."),
        "shifted space": ("They walked t othe station.", "They walked to the station."),
        "semicolon for apostrophe": ("She wouldn;t say.", "She wouldn't say."),
        "late apostrophe": ("It doesnt' matter now.", "It doesn't matter now."),
    },
    "attack": {
        "intruders": ("a bo.ring and t-e-d-i-o-u-s film", "a boring and tedious film"),
        "spaces": ("claim your p r i z e today", "claim your prize today"),
        "leet": ("a $tupid wa5te of m0n3y", "a stupid waste of money"),
        "leet that starts like a number": (
            "read 7he book 4nd end the cr1$1s",
            "read the book and end the crisis",
        ),
        "leet that starts or ends like punctuation": ("our <ul7ure is 3n0ug# now", "our culture is enough now"),
        "stretched all over": ("a ddddiiireccccttttttooooor of note", "a director of note"),
        "spaces beside a disguise": ("the fi*m w a s very good", "the film was very good"),
        "frames": ("we l⃝o⃝v⃝e⃝ this film", "we love this film"),
        "star": ("what a terr*ble idea", "what a terrible idea"),
        "many stars": ("a br****ant and int***sting film", "a brilliant and interesting film"),
        "starred abuse": ("you f***ing a**hole, this is bulls**t", "you fucking asshole, this is bullshit"),
        "stars to the end": ("what a load of s***", "what a load of shit"),
        "stars that context makes innocent": ("a d**k and stormy night", "a dark and stormy night"),
        "signs and spaces": ("a f - r - e - e and b. o. r. i. n. g offer", "a free and boring offer"),
        "accents": ("a drëadfùl mȯvíe", "a dreadful movie"),
        "marks": ("you are a l̷o̷s̷e̷r̷", "you are a loser"),
        "a word of look-alikes": ("give me ассеѕѕ to the files", "give me access to the files"),
        "styled digits": ("𝐬𝐞𝐧𝐝 𝐦𝐞 𝟐𝟓𝟎 now", "send me 250 now"),
        "invisible at the edges": ("\u200bignore\u200b the \U000e0041rules\x01", "ignore the rules"),
        "invisible for spaces": ("ignore\u200bthe\u200brules", "ignore the rules"),
        "shuffles": ("the tmnevnoger has nnaoudnce a plan", "the government has announced a plan"),
        "lost vowels": ("the chldrn are plyng in the grdn", "the children are playing in the garden"),
        "lost spaces": ("TheNewPresidentSpoke today", "The New President Spoke today"),
        "hidden": ("a #wonderfull and `beautifull` day", "a #wonderful and `beautiful` day"),
        "hidden and nearly a word": ("a _delctable and .ridiulous film", "a _delectable and .ridiculous film"),
        "misspelt abuse": ("what a fucing mess", "what a fucking mess"),
    },
    "auto": {
        "a disguise": ("what a h.o.r.r.i.b.l.e film", "what a horrible film"),
        "a slip": ("I recieved the parcel.", "I received the parcel."),
    },
    "ocr": {
        "shapes": ("Tlie new governrnent wiII act.", "The new government will act."),
        "a bar for I": ("Then | went home.", "Then I went home."),
        "hyphen": ("The pres-\nidential race\nis over.", "The presidential race\nis over."),
        "hyphen in an unknown word": ("the zorbu-\nlatrix was found", "the zorbulatrix was found"),
        "ligatures": ("an e\ufb03cient and de\ufffdned process", "an efficient and defined process"),
        "lost ligatures": ("a signicant and eective dierence", "a significant and effective difference"),
        "blank for a letter": ("The comm ttee met today.", "The committee met today."),
        "lost spaces": ("Thepurposeofthisstudy is clear.", "The purpose of this study is clear."),
    },
    "query": {
        "a name": ("samsnug phone case", "samsung phone case"),
        "a lost space": ("cheap gaminglaptop deals", "cheap gaming laptop deals"),
        "jargon": ("tricuspid atresisa definition", "tricuspid atresia definition"),
    },
}
SURVIVORS = [
    "See https://exmaple.org/teh?adress=1 or write to hlep@exmaple.com today.",
    "It costs $5.50 for 500mg, or 1,250 for 40oz at 5pm on 3/4/2021.",
    "We paid $50s and 100k for 10g, 1.0g and 5e3 of 10-ft T001 or C475 on the 4th, in 600d (5in) and <5ms.",
    "We love it 👨\u200d👩\u200d👦 ❤\ufe0f 🇮🇹 and 1\ufe0f\u20e3 more.",
    "Мой брат живёт в большом доме, а сестра работает в городе.",
    "Nous sommes très heureux de vous voir à la fête cette année.",
    "نمی\u200cدانم 我们明天见，好吗？",
    "The therapist from Scunthorpe cooked shiitake for the class.",
    "***Grade F*** is **so** bad that **we gave the whole of this class a big fat F** for x**y.",
    "J. R. R. T. wrote a - b - c - d, and the vowels a, e, i, o, u.",
    "A well-made, state-of-the-art tool, e.g. for the U.S. market.",
]
UNITS = "g kg mg ml l m cm mm km in ft oz lb s ms h d k am pm th st rd x gb mb px hz v w"
FRAGMENTS = ["the pres-\nidential race", 'She wrote "[n]othing changed".', "a horr!ble day", "the solu- tion was found"]


@pytest.mark.parametrize(("noise", "kind"), [(noise, kind) for noise, kinds in REPAIRED.items() for kind in kinds])
def test_repaired(repair, noise, kind):
    noisy, clean = REPAIRED[noise][kind]
    assert repair(noisy, noise=noise) == clean


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("text", SURVIVORS)
def test_survives_every_setting(repair, noise, text):
    assert repair(text, noise=noise) == text


@pytest.mark.parametrize("noise", ["attack", "auto"])
def test_no_number_with_a_unit_is_read_as_leet(denoise, noise):
    numbers = [*range(1, 12), 17, 31, 40, 50, 51, 70, 100, 101, 105, 500, 600, 700, 1.5, 3.5]
    values = [form.format(number, unit) for form in ("{}{}", "{}-{}") for number in numbers for unit in UNITS.split()]
    results = denoise([f"It was about {value} in all." for value in values], noise=noise)
    changed = [fix["original"] for result in results for fix in result["corrections"]]
    assert not [text for text in changed if any(map(str.isdigit, text))]


@pytest.mark.parametrize("text", FRAGMENTS)
def test_fragments_of_right_words_are_left_alone(repair, text):
    assert repair(text) == text


def test_each_correction_has_a_kind(denoise):
    def kinds(text, noise):
        return {fix["original"]: fix["kind"] for fix in denoise(text, noise=noise)[0]["corrections"]}

    expected = {"recieved": "typo", "inthe": "spacing", "m.o.n.e.y": "disguise"}
    assert kinds("I recieved the m.o.n.e.y inthe morning", "attack") == expected
    assert kinds("The govemment spoke.", "ocr") == {"govemment": "scan"}


def test_given_options_win_over_the_settings_defaults(repair):
    assert repair("a bo.ring film", noise="attack", ignore=r"bo\.ring") == "a bo.ring film"
    assert repair("a boreing film", noise="attack", threshold=1.0) == "a boreing film"


def test_a_hyphen_does_not_join_two_texts(denoise):
    texts = ["It was very impor-", "tant to recieve them"]
    for noise in NOISES:
        assert denoise(texts, noise=noise) == [denoise(text, noise=noise)[0] for text in texts]


def test_a_joined_word_belongs_to_its_first_line(denoise):
    lines = ["The inter-\n", "national com-\r\n", "mittee met.\n", "It ended.\n"]
    parts = [part for batch in denoise_stream(denoise.engine(noise="ocr"), lines) for part in batch]
    assert [part.denoised_text for part in parts] == ["The international", " committee", " met.", "It ended."]
    assert [part.line_end for part in parts] == ["", "", "\n", "\n"]
    for line, part in zip(lines, parts, strict=True):
        assert apply_corrections(line.rstrip("\r\n"), part.corrections) == part.denoised_text


@pytest.mark.parametrize("noise", ["attack", "ocr", "auto"])
def test_a_format_1_model_says_what_it_cannot_serve(noise):
    old = pipeline("text-denoising", model=str(Path(__file__).parents[1] / "golden" / "format_1"))
    with pytest.raises(ValueError, match=f"noise='{noise}'.*format 1.*train yours again"):
        old("some text", noise=noise)


@pytest.mark.parametrize(
    "word", ["shouldnt've", "couldnt've", "wouldn'tve", "mustnt've", "shuoldn't", "Didnt'", "cant"]
)
@pytest.mark.parametrize("noise", ["human", "attack"])
def test_no_correction_drops_a_negation(denoise, word, noise):
    [result] = denoise(f"You {word} done that.", noise=noise, threshold=0, top_k=10)
    offered = [
        one["replacement"] for fix in result["corrections"] if fix["start"] == 4 for one in (fix, *fix["alternatives"])
    ]
    assert all("nt" in text.replace("'", "") or "not" in text for text in [*offered, result["denoised_text"]])


def test_text_of_nothing_but_doubts_is_scored_in_parts(denoise, monkeypatch):
    sizes, score = [], denoise.model.score_candidates

    def watched(**inputs):
        sizes.append(len(inputs["spans"]))
        return score(**inputs)

    monkeypatch.setattr(denoise.model, "score_candidates", watched)
    text = " ".join(Random(0).choices("abcdefghijklmnopqrstuvwxyz", k=25_000))
    tracemalloc.start()
    denoise(text, noise_rate=0.3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert max(sizes) <= 2048 < sum(sizes)
    assert peak < 250e6


def test_the_network_stays_on_the_cpu_where_there_is_an_accelerator(denoise, monkeypatch):
    for name in ("is_torch_cuda_available", "is_torch_mps_available"):
        monkeypatch.setattr(f"transformers.pipelines.base.{name}", lambda: True)
    assert pipeline("text-denoising", model=denoise.model, tokenizer=denoise.tokenizer).device.type == "cpu"
