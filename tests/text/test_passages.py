from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import ByteLevelBPETokenizer, SentencePieceUnigramTokenizer

from aspectra.model.folder import BUNDLED
from aspectra.text.markup import clean
from aspectra.text.segmenter import Segmenter
from aspectra.text.sentences import split_sentences
from aspectra.text.windows import cut_windows

PIECES = [
    ". ",
    "\n",
    "<br>",
    "&amp;",
    "<b>",
    "😍",
    "e\u0301",
    "’s",
    "good food ",
    "\ud83d",
    "İ",
    '"',
]
TEXTS = st.lists(st.text(max_size=12) | st.sampled_from(PIECES), max_size=25).map("".join)


def trained(tokenizer):
    tokenizer.train_from_iterator(["good food, bad wine."] * 5, vocab_size=300, show_progress=False)
    return tokenizer.to_str()


def unigram():
    tokenizer = SentencePieceUnigramTokenizer()
    tokenizer.train_from_iterator(
        ["good food, bad wine."] * 5, special_tokens=["?"], unk_token="?", show_progress=False
    )
    return tokenizer.to_str()


SEGMENTERS = {
    "wordpiece": Segmenter((BUNDLED / "tokenizer.json").read_text("utf-8"), max_tokens=16),
    "byte-level": Segmenter(trained(ByteLevelBPETokenizer()), max_tokens=16),
    "unigram": Segmenter(unigram(), max_tokens=16),
}


@pytest.mark.parametrize(
    "sentences",
    [
        ["Mr. Smith paid $3.50 on amazon.com for it. ", "Fine."],
        ["It is excellent.", "The rest is not!", "so sad"],
        ["it works.", "the end"],
        ['The 15" one is good. ', 'The 13" one is bad.'],
        ['"Good food. ', 'Bad wine." ', "(We left.)"],
        ["Pros: light\n", "cons: slow"],
        ["A line that some mail program has wrapped at about seventy columns, as\nthey do."],
        ["Would I return? ", "No. ", "The room stank."],
    ],
)
def test_sentences(sentences):
    text = "".join(sentences)
    assert [text[a:b] for a, b in split_sentences(text)] == [each.strip() for each in sentences]


def test_a_protected_stretch_is_not_split():
    assert split_sentences("Try Yahoo! Mail now.", unbroken=[(4, 15)]) == [(0, 20)]


@given(TEXTS)
def test_sentences_lose_only_white_space(text):
    plain = clean(text).text
    kept = "".join(plain[start:end] for start, end in split_sentences(plain))
    assert "".join(kept.split()) == "".join(plain.split())


@given(st.lists(st.integers(0, 2), min_size=1, max_size=200), st.integers(6, 40))
def test_windows_own_every_token_once_and_fit(quality, limit):
    windows = list(cut_windows(quality, limit))
    assert [i for w in windows for i in range(w.own_start, w.own_stop)] == list(range(len(quality)))
    assert all(w.start <= w.own_start < w.own_stop <= w.stop <= w.start + limit for w in windows)


@pytest.mark.parametrize("kind", SEGMENTERS)
@given(text=TEXTS)
def test_passages_point_into_the_original(kind, text):
    passages = SEGMENTERS[kind].passages(text)
    for passage in passages:
        sentence = passage.sentence
        assert text[sentence.start : sentence.end] == sentence.text
        assert len(passage.ids) <= 16
        assert all(sentence.start <= w.start < w.end <= sentence.end for w in passage.words)
    assert all(a.owned.start <= b.owned.start for a, b in pairwise(passages))


@pytest.mark.parametrize("kind", SEGMENTERS)
def test_words_are_whole_whatever_the_tokenizer(kind):
    [passage] = SEGMENTERS[kind].passages(" food, wine")
    assert [word.text for word in passage.words if word.text != " "] == ["food", ",", "wine"]


def test_a_spelt_out_special_token_is_only_text():
    [passage] = SEGMENTERS["wordpiece"].passages("a [SEP] b")
    assert passage.ids.count(passage.ids[-1]) == 1


IN_CONTEXT = Segmenter((BUNDLED / "tokenizer.json").read_text("utf-8"), max_tokens=16, context=True)


def test_sentences_share_a_pass_in_even_shares_and_keep_their_own_tokens():
    text = "The tea was cold. It came late. We left. Never again, at all."
    excerpts = IN_CONTEXT.excerpts(text)
    assert [[p.sentence.text for p in each] for each in excerpts] == [
        ["The tea was cold.", "It came late."],
        ["We left.", "Never again, at all."],
    ]
    for passage in (passage for each in excerpts for passage in each):
        own = passage.ids[passage.tokens.start : passage.tokens.stop]
        assert own == IN_CONTEXT.ids(passage.sentence.text)[1:-1]
        assert passage.tokens_of(range(len(passage.words))) == passage.tokens


def test_a_deleted_word_leaves_the_context():
    _, second = IN_CONTEXT.passages("Tea. It was cold.")
    left = second.without([second.words[2]])
    assert (left.ids, left.tokens) == (IN_CONTEXT.ids("Tea. It was."), range(3, 6))


@given(
    st.lists(
        st.sampled_from(["so ", "tea", ". ", "\n", "👍", "#GoodTea ", "â€™", "<br>"]), max_size=40
    )
)
def test_in_context_every_word_lies_in_its_sentence_and_every_pass_fits(pieces):
    text = "".join(pieces)
    for passage in IN_CONTEXT.passages(text):
        assert IN_CONTEXT.fits(passage.ids)
        sentence = passage.sentence
        assert all(sentence.start <= w.start < w.end <= sentence.end for w in passage.words)
