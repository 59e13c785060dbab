import gzip
import json

import pytest

from aspectra import AspectraError
from aspectra.corpora.benchmarks import load_corpus
from aspectra.corpora.expressions import with_expressions
from aspectra.corpora.read import read_labelled
from aspectra.opinions import Example, Layer, Opinion, Polarity, Span
from aspectra.text.words import sentence_key

from helpers import write


def record(text, split, **label):
    opinion = {"expression": text, "category": None, "topic": "ads", "polarity": "negative"}
    return {"text": text, "scheme": "apps", "split": split, "opinions": [opinion | label]}


RECORDS = [
    record("Fewer ads please", "train", aspect="ads", category="ads", request=True),
    record("So annoying", "dev", request=False),
    record("Too many", "test", request=False),
]


def save(path, records=RECORDS):
    path.parent.mkdir(exist_ok=True)
    return write(path, gzip.compress("\n".join(map(json.dumps, records)).encode()))


def texts(labels, split):
    return [example.text for example in load_corpus(labels, split=split).examples]


def test_feedback_keeps_topic_request_and_scheme(tmp_path):
    wish, bare, _ = read_labelled(save(tmp_path / "a.jsonl.gz"))
    assert (wish.scheme, wish.opinions[0].topic, wish.opinions[0].request) == ("apps", "ads", True)
    expression = Span("So annoying", 0, 11)
    assert bare.opinions == (Opinion(polarity="negative", expression=expression, topic="ads"),)
    assert bare.layers == set(Layer)
    assert Layer.REQUESTS in read_labelled(save(tmp_path / "b.jsonl.gz", RECORDS[1:]))[0].layers


def test_a_file_in_splits_gives_the_one_asked_for(tmp_path):
    path = save(tmp_path / "a.jsonl.gz")
    assert texts(path, "test") == ["Too many"]
    assert texts(f"{path}:dev", "test") == ["So annoying"]
    with pytest.raises(AspectraError, match="no 'train' split, only dev, test"):
        texts(save(path, RECORDS[1:]), "train")


@pytest.mark.parametrize("splits", [(None, None), ("train", "train"), ("A", "B")])
def test_any_other_file_is_read_whole(tmp_path, splits):
    path = save(tmp_path / "a.jsonl.gz", [record("Bad", split) for split in splits])
    assert texts(path, "test") == ["Bad", "Bad"]
    with pytest.raises(AspectraError, match="no 'dev' split"):
        texts(f"{path}:dev", "test")


def test_named_feedback_lies_beside_the_data_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("ASPECTRA_DATA", raising=False)
    with pytest.raises(AspectraError, match=r"unpublished.*ASPECTRA_DATA"):
        texts("feedback-made-up", "train")
    monkeypatch.setenv("ASPECTRA_DATA", str(tmp_path / "labelled"))
    save(tmp_path / "feedback/made-up.jsonl.gz")
    assert texts("feedback-made-up:dev", "train") == ["So annoying"]
    origin = load_corpus("feedback-made-up", split="train").benchmark
    assert "model-labelled" in origin.labelled_by
    with pytest.raises(AspectraError, match=r"airlines\.jsonl\.gz is missing"):
        texts("feedback", "train")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("text,category,topic,request,polarity\nMore,ads,video ads,TRUE,neg", ("video ads", True)),
        ("text,category,topic,request,polarity\nMore,ads,video ads,TRUE,pos", ("video ads", False)),
        ("text,topic,request,polarity\nMore,ads,ticket 12,neg", (None, False)),
        ("topic,text,category,polarity,text_column,error\nmine,More,ads,neg,a,", (None, False)),
        (
            "row,topic,text,category,polarity,text_column,error,aspectra_topic,request\n"
            "1,mine,More,ads,neg,a,,video ads,true",
            ("video ads", True),
        ),
    ],
)
def test_a_spreadsheet_keeps_topic_and_request(tmp_path, content, expected):
    [example] = read_labelled(write(tmp_path / "a.csv", content))
    [opinion] = example.opinions
    assert (opinion.category, opinion.topic, opinion.request) == ("ads", *expected)


def test_fabsa_is_split_without_duplicates(benchmarks):
    dev, test = (texts("fabsa", split) for split in ("dev", "test"))
    assert len({*dev, *test}) == len(dev) + len(test) == 10_133
    assert 0.18 < len(dev) / 10_133 < 0.22
    assert not set(map(sentence_key, dev)) & set(map(sentence_key, test))
    with pytest.raises(AspectraError, match="no 'train' split"):
        texts("fabsa", "train")


def test_expressions_move_to_the_untokenised_sentence(tmp_path):
    text = "The  fish wasn't fresh,or hot; we left."
    fish = Opinion(aspect=Span("fish", 5, 9), category="FOOD#QUALITY", polarity=Polarity.NEGATIVE)
    left = Opinion(category="RESTAURANT#GENERAL", polarity=Polarity.NEGATIVE)
    example = Example(text, (fish, left), frozenset([Layer.TERMS]))
    other = Example("Fine.", (), frozenset([Layer.TERMS]))
    quads = [
        ["fish", "food quality", "negative", "was n't fresh"],
        ["fish", "food quality", "negative", "hot"],
        ["NULL", "restaurant general", "negative", "left"],
    ]

    def donors():
        line = f"the fish was n't fresh , or hot ; we left .####{quads}"
        return read_labelled(write(tmp_path / "a.txt", line))

    found, same = with_expressions([example, other], donors())
    assert [(o.aspect, o.expression) for o in found.opinions] == [
        (fish.aspect, Span("wasn't fresh", 10, 22)),
        (fish.aspect, Span("hot", 26, 29)),
        (None, Span("left", 34, 38)),
    ]
    assert (found.layers, same) == ({Layer.TERMS, Layer.EXPRESSIONS}, other)
    quads[1][1] = "food prices"
    assert with_expressions([example], donors()) == [example]
