import pytest

from aspectra.text.answers import is_blank

NON_ANSWERS = (
    " |NA|#N/A|n.a.|<NA>|\\N|--|...|?|(blank)|[No Answer Entered]|Did not answer|Not answered|"
    "No Negative|No Positive|nothing to add|Nothing.|No comments, thanks|no, nothing else|"
    "None that I can think of|I can’t think of anything at the moment|Prefer not to say|"
    "Not applicable|see above|There are no comments available for this review|I don't know"
)
ANSWERS = (
    "No problems|No complaints|Nothing works|nothing special|No wifi|Did not answer my calls|"
    "They did not answer|No answer from support|Not available|Nothing to do here|No refund yet|"
    "Not good|no no no, awful|:(|👍|0/10|*****|Empty box|None of it fits|Nothing to like|Yes"
)


@pytest.mark.parametrize("text", NON_ANSWERS.split("|"))
def test_a_non_answer_is_blank(text):
    assert is_blank(text)


@pytest.mark.parametrize("text", ANSWERS.split("|"))
def test_a_short_answer_is_not(text):
    assert not is_blank(text)
