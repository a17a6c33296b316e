"""Choosing sentences by a first stage's logits, which these tests set by hand."""

import numpy as np

from gluonqa.data.tokens import tokenize
from gluonqa.reader.passage import prepare_passage
from gluonqa.reader.ranking import ScoredPassage
from gluonqa.reader.shortlist import ShortlistSize, make_shortlist, shortlist_texts

SIZE = ShortlistSize(64, 120, 0.97)


def sentence(number):
    """It has ten tokens."""
    return f"Room r{number} of the old mill has a door."


def scored(numbers, **logits_by_word):
    text = numbers if isinstance(numbers, str) else " ".join(map(sentence, numbers))
    passage, words = prepare_passage(text, tokenize(text))
    logits = np.float32([logits_by_word.get(word, 0) for word in words])
    return ScoredPassage(passage, np.stack([logits, logits]))


def test_a_short_text_is_kept_whole():
    text = scored(range(3), r1=20)
    assert make_shortlist(text).joined.text == text.passage.text


def test_the_likeliest_sentences_come_in_the_texts_order_with_gaps_between_them():
    logits = {"r40": 30} | {f"r{n}": 9 for n in (3, 4, 5, 20, 21, 50)}
    shortlist = make_shortlist(scored(range(60), **logits), size=SIZE)
    runs = [" ".join(map(sentence, each)) for each in ([3, 4, 5], [20, 21], [40], [50])]
    assert shortlist.joined.text == "\n\n".join(runs)
    assert shortlist.excerpt.passage.blocks == [0, 30, 50, 60]


def test_a_shortlist_grows_with_the_first_stages_doubt_and_not_with_the_text():
    sizes = [
        len(make_shortlist(each).joined.words)
        for each in (scored(range(500), r7=30), scored(range(20)), scored(range(500)))
    ]
    assert sizes == [40, 200, 200]


def test_sentences_compete_across_texts_and_a_copy_takes_no_room():
    wanted = {f"r{n}": 20 for n in range(100, 104)} | {f"r{n}": 19 for n in range(200, 203)}
    numbers = range(10), range(100, 110), range(100, 111), range(200, 210)
    texts = [scored(each, **wanted) for each in numbers]
    assert [each.passage for each in shortlist_texts(texts)] == [texts[1].passage, texts[3].passage]


def test_an_endless_sentence_is_cut_around_its_likeliest_word():
    text = scored(" ".join(f"w{n}" for n in range(1000)), w700=20)
    assert make_shortlist(text).joined.text.split() == [f"w{n}" for n in range(600, 800)]
