import gzip
import json

import pytest

from aspectra import AspectraError, Span, analyze_file
from aspectra.corpora.read import read_labelled
from aspectra.corpora.untokenise import untokenise

from helpers import TINY_MODEL, write

SEMEVAL_14 = """<?xml version="1.0" encoding="UTF-8"?>
<sentences><sentence id="1"><text>Café &amp; tea, so-so cake</text><aspectTerms>
<aspectTerm term="tea" polarity="positive" from="7" to="10"/>
<aspectTerm term="cake" polarity="conflict" from="18" to="22"/>
</aspectTerms></sentence><sentence id="2"><text>We left.</text></sentence></sentences>"""


def labels(example):
    return [(o.aspect and o.aspect.text, o.category, o.polarity) for o in example.opinions]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_semeval_2014(tmp_path, encoding):
    first, second = read_labelled(write(tmp_path / "a.xml", SEMEVAL_14, encoding))
    assert labels(first) == [("tea", None, "positive")]
    assert [span.text for span in first.unrated] == ["cake"]
    assert second.layers == {"terms"}


def test_semeval_2016_with_an_implied_target(tmp_path):
    xml = """<Reviews><Review><sentences><sentence><text>Too dear.</text><Opinions>
    <Opinion target="NULL" category="FOOD#PRICES" polarity="negative" from="0" to="0"/>
    </Opinions></sentence></sentences></Review></Reviews>"""
    [example] = read_labelled(write(tmp_path / "a.gold.gz", gzip.compress(xml.encode())))
    assert labels(example) == [(None, "FOOD#PRICES", "negative")]
    assert example.layers == {"terms", "categories"}


def test_three_line_examples_of_one_sentence_are_merged(tmp_path):
    content = (
        "$T$ good , wine bad\nfood\n1\nfood good , $T$ bad\nwine\nNegative\n$T$ vs $T$\nx\n0\n"
    )
    first, second = read_labelled(write(tmp_path / "a.raw", content))
    assert labels(first) == [("food", None, "positive"), ("wine", None, "negative")]
    assert (second.text, len(second.opinions), len(second.unrated)) == ("x vs x", 1, 1)


def test_the_blocks_of_one_sentence_in_pyabsas_tagged_words_are_merged(tmp_path):
    block = (
        "good O -100\nwine B-ASP {0}\nlist I-ASP {0}\n, O -100\nsoup B-ASP {1}\ntea B-ASP -999\n\n"
    )
    content = block.format("Positive", -100) + block.format(-100, "Negative") + "Hello O -100"
    first, second = read_labelled(write(tmp_path / "train.dat.atepc", content))
    assert labels(first) == [("wine list", None, "positive"), ("soup", None, "negative")]
    assert (first.text, first.unrated) == ("good wine list , soup tea", (Span("tea", 22, 25),))
    assert (second.text, second.opinions) == ("Hello", ())


def test_setfits_ordinal_picks_the_occurrence(tmp_path):
    content = "text,span,label,ordinal\nSteak and tea; then bad tea,tea,negative,2\n"
    [example] = read_labelled(write(tmp_path / "train.csv", content))
    assert [opinion.aspect for opinion in example.opinions] == [Span("tea", 24, 27)]


def test_hier_gcn_tsv_has_no_quoting(tmp_path):
    [example] = read_labelled(write(tmp_path / "a", '" Meh .\tFOOD#QUALITY#-1\tprice#0\r\n'))
    assert example.text == '" Meh .'
    assert labels(example) == [(None, "FOOD#QUALITY", "negative"), (None, "price", "neutral")]


def test_quads_are_untokenised_and_a_term_cut_short_is_completed(tmp_path):
    line = "The soup isn ' t hot .####[['Sou', 'food quality', 'negative', 'NULL']]"
    [example] = read_labelled(write(tmp_path / "a.txt", line))
    assert example.text == "The soup isn't hot."
    assert labels(example) == [("soup", "FOOD#QUALITY", "negative")]


def test_memd_offsets_count_tokens(tmp_path):
    quad = {
        "aspect": {"from": 2, "to": 4},
        "opinion": {"from": -1, "to": -1},
        "category": "Ports#General",
        "sentiment": "POS",
    }
    content = json.dumps([{"raw_words": "ok , usb ports !", "quadruples": [quad]}], indent=1)
    [example] = read_labelled(write(tmp_path / "a.json", content))
    assert labels(example) == [("usb ports", "PORTS#GENERAL", "positive")]


def test_untokenise():
    text, _ = untokenise('I ca n\'t pay $ 3 . 50 ( " cheap " ) ! !'.split())
    assert text == 'I can\'t pay $3.50 ("cheap")!!'


def test_a_record_can_state_its_layers(tmp_path):
    lines = [
        {"text": "Good tea", "opinions": [{"aspect": "tea", "polarity": "pos"}]},
        {"text": "Dear", "layers": ["categories"], "opinions": []},
    ]
    path = write(tmp_path / "a.jsonl", "\n".join(map(json.dumps, lines)))
    assert [example.layers for example in read_labelled(path)] == [{"terms"}, {"categories"}]


def test_a_spreadsheet_of_labels(tmp_path):
    content = "Text;Aspect;Sentiment\nGood tea, bad jam;tea;pos\nGood tea, bad jam;jam;-1\nHi;;\n"
    first, second = read_labelled(write(tmp_path / "a.csv", content, "utf-16"))
    assert labels(first) == [("tea", None, "positive"), ("jam", None, "negative")]
    assert second.opinions == ()


@pytest.mark.parametrize("ending", ["jsonl", "json", "csv", "xlsx", "parquet"])
def test_our_own_output_is_training_data(tmp_path, ending):
    reviews = write(tmp_path / "in.json", r'["=\nthe pizza was great. our waiter was bad."]')
    analyze_file(reviews, tmp_path / f"out.{ending}", model=TINY_MODEL)
    [example] = read_labelled(tmp_path / f"out.{ending}")
    assert example.text == "=\nthe pizza was great. our waiter was bad."
    assert labels(example) == [("pizza", "food", "positive"), ("waiter", "service", "negative")]
    assert example.opinions[1].sentence.text == "our waiter was bad."


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SEMEVAL_14.replace('from="7"', 'from="6"'), "sentence 1: offsets 6 to 10 hold ' tea'"),
        (SEMEVAL_14.replace("positive", "great"), '"great" is not a polarity'),
        (SEMEVAL_14[:-20], "not well-formed"),
        ("$T$ is good\ntea\n", "lacks some of its lines"),
        ('{"text": "a", "opinions": [{"aspect": "b", "polarity": 1}]}', "record 1: the text does"),
        ('{"text": "a", "opinions": [{"category": "b"}]}', "'polarity' is missing"),
        ('{"text": "a", "opinions": []}\n{"text": oops}\n', "record 2: The line is not valid"),
        ('{"text":"a","opinions":[{"aspect":{"start":1e999},"polarity":1}]}', "record 1: cannot"),
        ("id,review\n1,Good tea\n", "needs the columns text and polarity"),
        ("tea B-ASP Positive\nis O\n", "line 2: it is not a word, then O"),
        ("text,span,label,ordinal\nGood tea,tea,positive,1\n", "no 'tea' with the ordinal 1"),
        ("", "has no labels"),
    ],
)
def test_a_bad_label_is_named(tmp_path, content, message):
    with pytest.raises(AspectraError, match=message):
        read_labelled(write(tmp_path / "labels", content))


def test_triplets_have_inclusive_indices_and_implied_terms(tmp_path):
    line = "Too small , nice red laces .####[([-1], [0, 1], 'NEG'), ([4, 5], [3], 'POS')]####shoes"
    [example] = read_labelled(write(tmp_path / "a.txt", line))
    assert labels(example) == [(None, None, "negative"), ("red laces", None, "positive")]
    assert [opinion.expression.text for opinion in example.opinions] == ["Too small", "nice"]
    with pytest.raises(AspectraError, match=r"line 1: the tokens \[4, 9\] are not in"):
        read_labelled(write(tmp_path / "b.txt", line.replace("[4, 5]", "[4, 9]")))


def test_every_bad_row_is_named_by_its_own_number(tmp_path):
    rows = ["Good tea,tea,good", "Good tea,jam,pos", "Fine jam,jam,meh", ",tea,pos", "Hm,,neg"]
    with pytest.raises(AspectraError) as raised:
        read_labelled(write(tmp_path / "a.csv", "\n".join(["text,aspect,polarity", *rows])))
    message = str(raised.value)
    assert "record 1" not in message
    assert "record 2 ('Good tea'): the text does not contain 'jam'" in message
    assert "record 3 ('Fine jam'): \"meh\" is not a polarity" in message
    assert "record 4 (''): the label has no text" in message
    assert "record 5 ('Hm'): an opinion needs an aspect or a category" in message


def test_a_sorted_table_keeps_each_texts_labels_together(tmp_path):
    content = "text,category,polarity\nHot but dear,food,+\nCold,food,-\nHot but dear,price,-\n"
    first, _ = read_labelled(write(tmp_path / "a.csv", content))
    assert labels(first) == [(None, "food", "positive"), (None, "price", "negative")]


def test_zero_and_one_alone_are_not_guessed(tmp_path):
    with pytest.raises(AspectraError, match="0 could mean negative or neutral"):
        read_labelled(write(tmp_path / "a.csv", "text,category,label\nHot,food,1\nCold,food,0\n"))


@pytest.mark.parametrize("ending", ["csv", "jsonl"])
def test_a_corrected_aspect_is_found_near_its_old_offsets(tmp_path, ending):
    reviews = write(tmp_path / "in.txt", "our waiter came today. our waiter was bad.")
    output = tmp_path / f"out.{ending}"
    analyze_file(reviews, output, model=TINY_MODEL)
    content = output.read_text("utf-8").replace(",waiter,", ",our waiter,")
    [example] = read_labelled(write(output, content.replace('"waiter"', '"our waiter"')))
    assert example.opinions[-1].aspect == Span("our waiter", 23, 33)


def test_a_table_typed_by_hand_is_read_as_it_was_meant(tmp_path):
    text = "One pizza was great but one pizza was cold"
    content = (
        f"from,text,aspect,category,polarity\na@b.c,{text},pizza,Food,positive\n"
        f"a@b.c,{text} ,pizza,food,negative\n,We came at six,,none,\n"
    )
    first, second = read_labelled(write(tmp_path / "l.csv", content))
    found = [(o.aspect.start, o.category, o.polarity) for o in first.opinions]
    assert found == [(4, "Food", "positive"), (28, "Food", "negative")]
    assert second.opinions == ()


def test_two_categories_in_a_cell_are_named(tmp_path):
    content = 'text,category,polarity\na,fit,good\nb,price,bad\nc,"fit, price",bad\n'
    with pytest.raises(AspectraError, match=r"record 3.*several categories"):
        read_labelled(write(tmp_path / "l.csv", content))


def test_a_repeated_expression_is_the_one_nearest_its_term(tmp_path):
    line = "great hotel , great service####[['service', 'service general', 'positive', 'great']]"
    [example] = read_labelled(write(tmp_path / "l.txt", line))
    assert example.opinions[0].expression.start == 13


def test_a_labelled_text_with_no_letters_is_read_like_the_others(tmp_path):
    label = [{"category": "overall", "polarity": "positive"}]
    lines = [json.dumps({"text": text, "opinions": label * 2}) for text in ("Good", "👍", "10/10")]
    examples = read_labelled(write(tmp_path / "l.jsonl", "\n".join(lines)))
    assert [(e.text, len(e.opinions)) for e in examples] == [("Good", 2), ("👍", 2), ("10/10", 2)]
