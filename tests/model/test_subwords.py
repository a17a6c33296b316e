"""Pieces, offsets and words. The expected ones are those that transformers 4.57 gives."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gluonqa.model.storage import open_model
from tests.checkpoints import write_checkpoint

TEXT = "Hé  the\nmill's 😀橋."
EXPECTED = {  # each piece, its start, its end and its word
    "bert": "h 0 1 0, ##e 1 2 0, the 4 7 1, mill 8 12 2, ' 12 13 3, s 13 14 4, [UNK] 15 16 5, "
    "橋 16 17 6, . 17 18 7",
    "roberta": "H 0 1 0, Ã 1 2 0, © 1 2 0, Ġ 3 3 1, Ġthe 4 7 2, Ċ 7 8 3, m 8 9 4, i 9 10 4, "
    "l 10 11 4, l 11 12 4, ' 12 13 5, s 13 14 5, Ġ 15 15 6, ð 15 16 6, Ł 15 16 6, ĺ 15 16 6, "
    "Ģ 15 16 6, æ 16 17 7, © 16 17 7, ĭ 16 17 7, . 17 18 8",
    "xlm-roberta": "▁ 0 1 0, H 0 1 0, é 1 2 0, ▁the 4 7 1, ▁mill 8 12 2, ' 12 13 2, s 13 14 2, "
    "▁ 15 16 3, <unk> 15 16 3, 橋 16 17 3, . 17 18 3",
}


def describe(vocabulary, text):
    tokens, words = vocabulary.tokenize_with_words(text)
    rows = zip(tokens.words, tokens.starts, tokens.ends, words, strict=True)
    return ", ".join(" ".join(map(str, row)) for row in rows)


@pytest.fixture(scope="module", params=EXPECTED)
def family(request):
    return request.param


@pytest.fixture(scope="module")
def vocabulary(family, tmp_path_factory):
    return open_model(write_checkpoint(tmp_path_factory.mktemp(family), family)).vocabulary


def test_pieces_have_their_offsets_and_words(vocabulary, family):
    assert describe(vocabulary, TEXT) == EXPECTED[family]


def test_the_older_files_give_the_same_pieces(family, tmp_path):
    write_checkpoint(tmp_path, family, tokenizer_json=False)
    assert describe(open_model(tmp_path).vocabulary, TEXT) == EXPECTED[family]


def test_a_special_tokens_name_is_ordinary_text(vocabulary):
    pieces = vocabulary.tokenize("[CLS] a [SEP] b [MASK] <s> c</s> <mask> <pad>").words
    assert not {"[CLS]", "[SEP]", "[MASK]", "<s>", "</s>", "<mask>", "<pad>"} & set(pieces)


@given(st.text(st.characters() | st.sampled_from(" \n\0\u0301\ud800İﬁ한▁#a"), max_size=12))
def test_no_text_throws_the_later_offsets_off(vocabulary, noise):
    text = f"{noise} mill"
    tokens = vocabulary.tokenize(text)
    assert text[tokens.starts[-1] : tokens.ends[-1]] == "mill"
    assert (tokens.starts <= tokens.ends).all()
    assert sorted(tokens.starts) == list(tokens.starts)
    assert len(vocabulary.vectors(tokens.words)) == len(tokens)


def test_the_tokenizers_settings_overrule_its_file(tmp_path):
    write_checkpoint(tmp_path / "cased", "bert")
    (tmp_path / "cased/tokenizer_config.json").write_text('{"do_lower_case": false}')
    assert describe(open_model(tmp_path / "cased").vocabulary, "Hé") == "H 0 1 0, ##é 1 2 0"
    write_checkpoint(tmp_path / "spaced", "roberta")
    (tmp_path / "spaced/tokenizer_config.json").write_text('{"add_prefix_space": true}')
    assert describe(open_model(tmp_path / "spaced").vocabulary, "the.") == "Ġthe 0 3 0, . 3 4 1"


def test_a_saved_truncation_cuts_nothing(tmp_path):
    path = write_checkpoint(tmp_path, "roberta") / "tokenizer.json"
    cut = {"max_length": 4, "stride": 0, "strategy": "LongestFirst", "direction": "Right"}
    path.write_text(json.dumps(json.loads(path.read_text()) | {"truncation": cut}))
    assert len(open_model(tmp_path).tokenize(" mill" * 600)) == 600


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_a_token_that_was_added_is_one_piece(family, tmp_path):
    size = json.loads((write_checkpoint(tmp_path, family) / "config.json").read_text())[
        "vocab_size"
    ]
    folder = write_checkpoint(tmp_path / "more", family, tokenizer_json=False, vocab_size=size + 1)
    (folder / "added_tokens.json").write_text(json.dumps({"ørsted": size}))
    tokens = open_model(folder).tokenize("ørsted mill")
    assert tokens.words[0] == "ørsted"
    assert (tokens.starts.tolist(), tokens.ends.tolist()) == ([0, 7], [6, 11])
