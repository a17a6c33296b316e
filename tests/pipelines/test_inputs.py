import itertools
from types import MappingProxyType

import numpy as np
import pytest

from gluonqa.errors import InputError

WHO, WHEN = "Who built it?", "When was it opened?"
MILL, BRIDGE = "The mill was built by the trust.", "The red bridge opened in 1854."
FIRST, SECOND = {"question": WHO, "context": MILL}, {"question": WHEN, "context": BRIDGE}


class Dataset:
    """As PyTorch's."""

    def __len__(self):
        return 2

    def __getitem__(self, row):
        return [FIRST, SECOND][row % 2]


@pytest.mark.parametrize(
    ("positional", "named"),
    [
        ((WHO, MILL), {}),
        ((WHO,), {"context": MILL}),
        ((FIRST,), {}),
        ((MappingProxyType(FIRST | {"id": 7}),), {}),
        (([FIRST],), {}),
        ((), {"X": FIRST}),
        ((), {"question": [WHO], "context": [MILL]}),
        ((), {"question": [WHO], "context": MILL}),
    ],
)
def test_one_question_gets_a_dict_however_it_is_given(qa, positional, named):
    assert qa(*positional, **named) == qa(question=WHO, context=MILL)


@pytest.mark.parametrize(
    ("positional", "named"),
    [
        (([FIRST, SECOND],), {}),
        (((FIRST, SECOND),), {}),
        ((FIRST, SECOND), {}),
        ((iter([FIRST, SECOND]),), {}),
        (([WHO, WHEN], [MILL, BRIDGE]), {}),
        (({"question": [WHO, WHEN], "context": [MILL, BRIDGE]},), {}),
        ((), {"data": [FIRST, SECOND]}),
        ((), {"question": [WHO, WHEN], "context": [MILL, BRIDGE]}),
        ((), {"question": np.array([WHO, WHEN]), "context": (MILL, BRIDGE)}),
    ],
)
def test_several_questions_get_a_list_however_they_are_given(qa, positional, named):
    assert qa(*positional, **named) == [qa(FIRST), qa(SECOND)]


def test_a_single_text_goes_with_each_item_of_a_list(qa):
    assert qa(question=[WHO, WHEN], context=MILL) == [qa(WHO, MILL), qa(WHEN, MILL)]
    assert qa(question=WHO, context=[MILL, BRIDGE]) == [qa(WHO, MILL), qa(WHO, BRIDGE)]


def test_a_dict_of_lists_gets_a_list_even_of_one(qa):
    assert qa({"question": [WHO], "context": [MILL]}) == [qa(FIRST)]


def test_no_questions_get_an_empty_list(qa):
    assert qa([]) == qa(question=[], context=[]) == []


def test_a_dataset_gets_an_iterator(qa):
    results = qa(Dataset())
    assert [next(results), *results] == [qa(FIRST), qa(SECOND)]


@pytest.mark.parametrize(("options", "taken"), [({}, 1), ({"batch_size": 3}, 3)])
def test_a_generator_is_read_only_a_batch_ahead(qa, options, taken):
    numbers = itertools.count()
    results = qa((FIRST for _ in numbers), **options)
    assert next(results) == qa(FIRST)
    assert next(numbers) == taken


@pytest.mark.parametrize(
    ("positional", "named", "message"),
    [
        ((), {}, "Give question= and context="),
        ((WHO,), {}, "Give question= and context="),
        ((), {"question": WHO}, "Give question= and context="),
        ((FIRST,), {"context": MILL}, "Give question= and context="),
        ((WHO, MILL, MILL), {}, "Give question= and context="),
        (([FIRST, (WHO, MILL)],), {}, "Item 1 is a tuple"),
        (("", MILL), {}, "The question is empty"),
        ((WHO, None), {}, "The context must be a str, not NoneType"),
        ((WHO, b"text"), {}, "The context must be a str, not bytes"),
        ((WHO, [MILL, float("nan")]), {}, "Item 1's context must be a str, not float"),
        (([WHO, WHEN], [MILL]), {}, "have 2 and 1 items"),
    ],
)
def test_a_bad_call_is_a_value_error_that_names_the_mistake(qa, positional, named, message):
    with pytest.raises(InputError, match=message):
        qa(*positional, **named)


def test_a_dict_without_a_context_is_a_key_error(qa):
    with pytest.raises(KeyError, match=r"has \['question', 'text'\]"):
        qa({"question": WHO, "text": MILL})
