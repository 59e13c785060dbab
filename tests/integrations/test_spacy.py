import spacy
from spacy.tokens import DocBin

from aspectra import Analyzer

from helpers import TINY_MODEL

TEXTS = ["the pizza was great. our staff was awful.", "", "the soup was bad."]


def test_the_component_puts_opinions_on_the_doc_and_they_survive_saving(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("aspectra", config={"model": str(TINY_MODEL)})
    expected = [each.opinions for each in Analyzer.load(TINY_MODEL).analyze_many(TEXTS)]
    docs = list(nlp.pipe(TEXTS))
    assert [doc._.opinions for doc in docs] == expected
    assert [(span.text, span.label_) for span in docs[0].spans["aspects"]] == [
        ("pizza", "positive"),
        ("staff", "negative"),
    ]
    saved = DocBin(docs=docs, store_user_data=True).to_bytes()
    assert [doc._.opinions for doc in DocBin().from_bytes(saved).get_docs(nlp.vocab)] == expected
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path)(TEXTS[2])._.opinions == expected[2]
