from types import SimpleNamespace

import numpy as np
import pytest

from gluonqa.config import TransformerConfig
from gluonqa.data.packing import PackedBatch, PackedCollator, PairTemplate

SIZES = {"hidden_size": 1, "heads": 1, "layers": 1, "feed_forward_size": 1, "embedding_size": 1}
LETTERS = "abcdefgh"
SOURCE = SimpleNamespace(  # a piece is one character, and its vector is its code
    template=PairTemplate(["<"], ["|", "|"], [">"]),
    vectors=lambda pieces: np.float32([[ord(each)] for each in pieces]),
)


def pack(contexts, questions, **settings):
    collator = PackedCollator(LETTERS, SOURCE, TransformerConfig(**SIZES, **settings))
    return collator(
        *([np.int32([*map(LETTERS.index, x)]) for x in t] for t in (contexts, questions))
    )


def spell(vectors):
    return "".join(map(chr, vectors[:, 0].astype(int)))


@pytest.fixture
def batch():
    return pack(["abc", "d"], ["e", "fgha"])


def test_windows_lie_end_to_end_with_their_own_positions(batch):
    assert spell(batch.vectors) == "<e||abc><fgha||d>"
    assert batch.positions.tolist() == [*range(8), *range(9)]


@pytest.mark.parametrize(("segments", "expected"), [(2, "00001111000000011"), (1, "0" * 17)])
def test_the_context_and_what_follows_it_have_the_second_segment_if_any(segments, expected):
    batch = pack(["abc", "d"], ["e", "fgha"], segments=segments)
    assert "".join(map(str, batch.segments)) == expected


def test_a_stretch_finds_its_text_and_is_padded_with_its_last_piece(batch):
    stretches = batch.window, batch.context, batch.question
    found = [[spell(batch.vectors[row]) for row in each.rows] for each in stretches]
    assert found == [["<e||abc>>", "<fgha||d>"], ["abc", "ddd"], ["eeee", "fgha"]]
    assert [each.lengths.tolist() for each in stretches] == [[8, 9], [3, 1], [1, 4]]


def test_slots_undo_the_padding(batch):
    assert batch.window.rows.ravel()[batch.slots].tolist() == list(range(17))


def test_names_give_the_batch_back(batch):
    arrays = batch.named()
    np.testing.assert_equal(tuple(PackedBatch.from_named(arrays)), tuple(batch))
    assert {each.dtype.name for name, each in arrays.items() if name != "vectors"} == {"int32"}


def test_a_window_may_use_every_position_and_no_more():
    limits = {"max_positions": 16, "window_tokens": 16}
    assert pack(["a" * 11], ["b"], **limits).positions.max() == 15
    with pytest.raises(ValueError, match="17 pieces, for 16 positions"):
        pack(["a" * 12], ["b"], **limits)
