"""What users expect of the English model, by kind. The examples are model-written."""

from pathlib import Path

import pytest

import hf_firo

LEFT_ALONE = {
    "names": "Prof. Adeyemi thanked Niamh Kowalczyk and Takumi in Reykjavik.",
    "acronyms": "The IETF and ICANN discussed DNSSEC at length.",
    "brands": "Her iPad runs iPadOS, and his ThinkPad runs FreeBSD.",
    "jargon": "The linter flags unhashable keys, and the tokenizer is reinitialized.",
    "medicine": "She was switched from warfarin to rivaroxaban last year.",
    "numbers": "Give 75ml on the 21st at 6pm, then 0.5g every 4hrs.",
    "versions": "Use v3.11.7 or 2.0b1 with sha256, i18n, l10n and mp3 on arm64.",
    "addresses": "Mail hlep@exmaple.com or open www.exmaple.org/teh?adress=1 today.",
    "handles": "Ask @definately_me about #freindship soon.",
    "paths": r"Open C:\Usres\tset, ~/.confg and docs/chaptr.md now.",
    "identifiers": "Set max_lenght, getAdress, Foo::recieve and $TEHM with --verbsoe or -recursve.",
    "inline code": "Run `git comit -m mesage` or ``a ` recieve`` first.",
    "fenced code": "Try this:\n~~~sh\nteh recieve\n```\nadress\n~~~\n",
    "markup": '<span class="recieve adress">Hello</span> &nbps; <code>teh lenght</code>',
    "British": "The grey tyres were analysed at the centre, and the cheque was cancelled.",
    "American": "The gray tires were analyzed at the center, and the check was canceled.",
    "accents": "A naïve façade greeted Renée and Björk in São Paulo, and a cafe\u0301 too.",
    "French": "Nous allons chez le boulanger pour acheter du pain frais.",
    "Spanish": "Los perros de mi vecino ladran toda la noche sin parar.",
    "Cyrillic and Greek": "Он сказал: сор, роса, оса. Το νερό και ο ορος. It took 5 μs.",
    "joiners": "👨\u200d👩\u200d👦 ❤\ufe0f نمی\u200cدانم",
    "contractions": "She’d say it's James’s book, but we won't and they mustn’t.",
    "pre-tokenised": "They wo n't go , and I do n't know if it 's John 's car .",
    "two words": "I may be wrong, but every one of them came in to help.",
    "real words": "They filled in the form, and then their friend lost a loose button.",
    "obscenities": "This shit is a fucking mess.",
}
REPAIRED = {
    "case": ("Becuase it is URGNET, we answred.", "Because it is URGENT, we answered."),
    "spacing": ("\t It   hapened\u00a0again…\r\n\r\nSorry!", "\t It   happened\u00a0again…\r\n\r\nSorry!"),
    "compounds": ("a state-of-the-art, high-qualty screen", "a state-of-the-art, high-quality screen"),
    "possessives": ("The goverment’s plan failed.", "The government’s plan failed."),
    "real words": ("We drove form London to Leeds.", "We drove from London to Leeds."),
    "homophones": ("It is much bigger then the old one.", "It is much bigger than the old one."),
    "several edits": ("The acomadation was excellent.", "The accommodation was excellent."),
    "sounds": ("She studies fizics at school.", "She studies physics at school."),
    "first letter": ("Please close the qindow.", "Please close the window."),
    "apostrophes": ("They couldnt come, and thats fine.", "They couldn't come, and that's fine."),
    "curly apostrophes": ("He dosen’t care.", "He doesn’t care."),
    "run together": ("We met inthe morning.", "We met in the morning."),
    "run together after one letter": (
        "There are alot of them, and it is abit late.",
        "There are a lot of them, and it is a bit late.",
    ),
    "split": ("It was a won derful day.", "It was a wonderful day."),
    "stretched": ("I looooove this, it is reallllly nice.", "I love this, it is really nice."),
    "homoglyphs": ("\u0410wful and b\u043ering, \u0440\u043e\u043er work.", "Awful and boring, poor work."),
    "styled letters": ("a 𝐠𝐫𝐞𝐚𝐭 ｍｏｖｉｅ", "a great movie"),
    "invisible": ("a hor\u00adri\u2060ble fi\ufefflm", "a horrible film"),
    "disguise and typo": ("It was a h\u043errble film.", "It was a horrible film."),
    "digits": ("an aw3some but s1lly, du1l story", "an awesome but silly, dull story"),
    "disguised obscenities": ("this sh1t is f\u057dcking bad", "this shit is fucking bad"),
}


@pytest.mark.parametrize("kind", LEFT_ALONE)
def test_left_alone(repair, kind):
    assert repair(LEFT_ALONE[kind]) == LEFT_ALONE[kind]


@pytest.mark.parametrize("kind", REPAIRED)
def test_repaired(repair, kind):
    noisy, clean = REPAIRED[kind]
    assert repair(noisy) == clean


def test_attacked_text(repair):
    attacked = "the actimg is wonderfjl and the sotry is deply movnig"
    assert repair(attacked, noise_rate=0.3) == "the acting is wonderful and the story is deeply moving"


def test_a_word_of_one_letter_is_repaired_under_attack_only(repair):
    assert repair("she bought w new car") == "she bought w new car"
    assert repair("she bought w new car", noise_rate=0.3) == "she bought a new car"
    assert repair("the x axis and vitamin d", noise_rate=0.3) == "the x axis and vitamin d"


def test_an_edit_that_spoils_the_case_of_a_name_is_repaired_under_attack(repair):
    attacked, clean = (
        "From bGermany and aCnada to LISxBON, on two GPUs",
        "From Germany and Canada to LISBON, on two GPUs",
    )
    assert repair(attacked, noise_rate=0.3) == clean
    assert repair(attacked) == attacked


def test_an_inserted_capital_is_repaired_wherever_it_stands(repair):
    clean = "this wonderful story reaches every audience"
    attacked = [clean[:place] + "Q" + clean[place:] for place in range(1, len(clean)) if clean[place - 1] != " "]
    assert {repair(text, noise_rate=0.3) for text in attacked} == {clean}


def test_detached_contractions_stay_under_attack(repair):
    text = "the people 're here , and the dogs 'll follow"
    assert repair(text, noise_rate=0.3) == text


def test_inserted_capitals_are_repaired_under_attack_only(repair):
    text = "a ridicUlouXs film on my iPhone"
    assert repair(text) == text
    assert repair(text, noise_rate=0.3) == "a ridiculous film on my iPhone"
    assert repair("a wonDerfQul film about getItem", noise_rate=0.3) == "a wonderful film about getItem"


def test_no_edit_of_an_offensive_word_is_offered_that_word(denoise):
    listed = Path(hf_firo.__file__).parent / "training/recipes/english/offensive.txt"
    offensive = set(listed.read_text().partition("\n")[2].split())
    typos = {
        word[:cut] + extra + word[cut + 1 :] for word in offensive for cut in range(len(word)) for extra in ("", "x")
    }
    typos |= {f"the{word}" for word in offensive} | {f"{word[:2]} {word[2:]}" for word in offensive}
    results = denoise(
        [f"you are a {typo} ." for typo in sorted(typos - offensive)], noise_rate=0.3, threshold=0, top_k=20
    )
    fixes = [fix for result in results for fix in result["corrections"] if fix["original"] not in offensive]
    offered = {
        word for fix in fixes for option in (fix, *fix["alternatives"]) for word in option["replacement"].split()
    }
    assert len(offered) > 500
    assert not offered & offensive


def test_size(denoise):
    assert denoise.tokenizer.vocab_size >= 100_000
    sizes = [path.stat().st_size for path in Path(hf_firo.DEFAULT_MODEL).iterdir()]
    assert max(sizes) <= 50_000_000
    assert sum(sizes) <= 75_000_000
