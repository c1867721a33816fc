import json
import random
from urllib.parse import quote, quote_plus

import pytest

from cmdguard.secrets.masker import MaskedStream, Masker

AWKWARD = 'pä ss/"w\\rd&+<~!'


@pytest.mark.parametrize(
    "spelled",
    [
        AWKWARD,
        json.dumps(AWKWARD)[1:-1],
        json.dumps(AWKWARD, ensure_ascii=False)[1:-1],
        json.dumps(AWKWARD)[1:-1].replace("/", "\\/"),
        quote(AWKWARD),
        quote(AWKWARD, safe=""),
        quote(AWKWARD, safe="!*'()"),
        quote_plus(AWKWARD),
    ],
)
def test_spellings(spelled):
    assert Masker({AWKWARD: "[x]"}).mask(f"é {spelled} \udcff") == "é [x] \udcff"


def test_only_the_start_of_a_secret_is_held_back():
    stream = MaskedStream(Masker({"topsecretvalue": "[x]"}))
    assert stream.feed(b"Continue? ") == b"Continue? "
    assert stream.feed(b"a topsecretv") == b"a "
    assert stream.feed(b"ault ") == b"topsecretvault "
    assert stream.feed(b"topsecretvalue") == b"[x]"
    assert stream.feed(b" top") == b" "
    assert stream.finish() == b"top"


def plainly_masked(text, secrets):
    pieces, done = [], 0
    for at, char in enumerate(text):
        longest = max((len(each) for each in secrets if text.startswith(each, at)), default=0)
        if at >= done:
            pieces.append("#" if longest else char)
        done = max(done, at + longest)
    return "".join(pieces)


@pytest.mark.parametrize("seed", range(200))
def test_overlapping_secrets_in_any_chunks(seed):
    generator = random.Random(seed)
    secrets = ["".join(generator.choices("ab", k=generator.randint(3, 20))) for _ in range(5)]
    text = "".join(generator.choices([*secrets, "a", "b", " "], k=30))
    stream = MaskedStream(Masker(dict.fromkeys(secrets, "#")))
    cuts = sorted(generator.choices(range(len(text)), k=generator.randint(0, len(text))))
    chunks = [
        text[start:end].encode() for start, end in zip([0, *cuts], [*cuts, None], strict=True)
    ]
    output = b"".join([*map(stream.feed, chunks), stream.finish()])
    assert output.decode() == plainly_masked(text, secrets)


@pytest.mark.parametrize("shift", range(16))
@pytest.mark.parametrize("shortest", [6, 8, 11, 15, 19, 23])
def test_many_secrets_at_every_alignment_in_a_long_text(shift, shortest):
    generator = random.Random(shift)
    secrets = [generator.randbytes(20).hex()[: shortest + index % 18] for index in range(200)]
    gap = " " * 1000
    masked = Masker(dict.fromkeys(secrets, "#")).mask(" " * shift + gap.join(secrets))
    assert masked == " " * shift + gap.join("#" * 200)
