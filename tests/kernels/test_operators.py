"""The operators on NumPy arrays: what they refuse, and their threads and buffers."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from gluonqa.kernels.native import module, using_threads
from tests.kernels.operator_calls import CALLS, Call, all_outputs

every_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


def assert_same(found, expected):
    for a, b in zip(found, expected, strict=True):
        assert not np.isnan(b).any()
        np.testing.assert_array_equal(a, b, strict=True)


def with_input(call, number, array):
    return call._replace(inputs=[*call.inputs[:number], array, *call.inputs[number + 1 :]])


def gate(logits, x):
    return Call("gluonqa_sigmoid_gate", {}, [logits, x]).outputs()[0]


def test_every_operator_has_a_call():
    assert sorted(module.NAMES) == sorted(call.name for call in CALLS.values())


@every_call
def test_constants_and_attributes_as_text_change_nothing(call):
    texts = {key: str(value) for key, value in call.attributes.items()}
    assert_same(call._replace(attributes=texts).outputs(constant=True), call.outputs())
    operator = module.Operator(call.name, texts, call.inputs)
    assert operator.output_count == len(call.outputs())


@every_call
def test_strided_and_misaligned_arrays_are_read_correctly(call):
    def misaligned(x):
        return np.frombuffer(b"." + x.tobytes(), x.dtype, offset=1).reshape(x.shape)

    for change in (misaligned, lambda x: x[::-1].copy()[::-1]):
        changed = call._replace(inputs=list(map(change, call.inputs)))
        assert_same(changed.outputs(), call.outputs())


@every_call
def test_an_unknown_missing_or_garbled_attribute_is_refused(call):
    with pytest.raises(ValueError, match="there is no attribute axis"):
        call._replace(attributes=call.attributes | {"axis": 1}).outputs()
    for key, value in call.attributes.items():
        others = {other: each for other, each in call.attributes.items() if other != key}
        with pytest.raises(ValueError, match=f"attribute {key} is missing"):
            call._replace(attributes=others).outputs()
        for garbled in (f"{value}x", f" {value}", "", None, "nan", "1e99", [value]):
            with pytest.raises(ValueError, match=f"attribute {key} must be"):
                call._replace(attributes=others | {key: garbled}).outputs()


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("best_spans", "top_k", 0),
        ("best_spans", "top_k", 2**32 + 1),
        ("best_spans", "max_length", 2.5),
        ("dropout", "rate", 1),
        ("dropout", "rate", -0.1),
        ("layer_norm", "epsilon", -1),
        ("masked_softmax", "log", "true"),
        ("multi_head_attention", "heads", 0),
        ("multi_head_attention", "heads", 2),
        ("rnn", "cell", "LSTM"),
        ("project", "parts", "dense,frozen,mixture,scaled:1"),
        ("project", "parts", "dense,frozen,mixture,scaled:2"),
        ("project", "parts", "dense,frozen,mixture,scaled:3"),
        ("project", "parts", "dense,frozen,mixture,scaled:0,"),
        ("project", "parts", "dense,scaled:0,mixture,scaled:0"),
    ],
)
def test_an_attribute_outside_its_range_is_refused(name, key, value):
    call = CALLS[name]
    with pytest.raises(ValueError, match=key):
        call._replace(attributes=call.attributes | {key: value}).outputs()


@every_call
@pytest.mark.parametrize("constant", [False, True])
def test_an_array_of_another_type_is_refused(call, constant):
    for number, x in enumerate(call.inputs):
        other = np.int32 if x.dtype == np.float32 else np.float32
        for dtype in (np.int8, np.float64, other, x.dtype.newbyteorder()):
            with pytest.raises(TypeError, match=f"must be {x.dtype}, not"):
                with_input(call, number, x.astype(dtype)).outputs(constant)
        with pytest.raises(TypeError, match="must be a NumPy array"):
            with_input(call, number, [1]).outputs(constant)


# The inputs whose first axis need match no other input's.
FREE_FIRST_AXIS = {"project": [0], "conv_max_pool": [0, 1], "l2_norm": [0], "orthogonalize": [0]}


@pytest.mark.parametrize(("name", "call"), CALLS.items(), ids=CALLS)
def test_an_array_of_another_shape_is_refused(name, call):
    for number, x in enumerate(call.inputs):
        shapes = [x[None], x[:0], x[0, ...]]
        if (name, number) in (("dropout", 0), ("linear", 0)):  # which take more axes too
            shapes = [x[:0], x.ravel()]
        elif number not in FREE_FIRST_AXIS.get(name, []):
            shapes.append(x[1:])
        for changed in shapes:
            with pytest.raises(ValueError, match=r"must be \(|the axis|must add up"):
                with_input(call, number, changed).outputs()


@pytest.mark.parametrize(
    "name", [name for name, call in CALLS.items() if call.inputs[-1].dtype == np.int32]
)
@pytest.mark.parametrize("is_negative", [False, True])
def test_a_length_or_an_id_outside_its_axis_is_refused(name, is_negative):
    call, value = CALLS[name], -1 if is_negative else 95 if name == "multi_head_attention" else 38
    for number, x in enumerate(call.inputs):
        if x.dtype == np.int32:
            with pytest.raises(ValueError, match=f"must lie in .* one is {value}"):
                with_input(call, number, np.full_like(x, value)).outputs()


def test_an_unknown_operator_and_a_wrong_number_of_inputs_are_refused():
    x = np.ones(3, np.float32)
    with pytest.raises(ValueError, match="there is no operator gluonqa_fft"):
        module.Operator("gluonqa_fft", {}, [])
    with pytest.raises(TypeError, match="takes 2 inputs, not 3"):
        module.Operator("gluonqa_sigmoid_gate", {}, [None] * 3)
    with pytest.raises(TypeError, match="takes 1 inputs that aren't constant, not 2"):
        module.Operator("gluonqa_sigmoid_gate", {}, [x, None])(x, x)


def test_a_constant_weight_may_be_cut_at_other_columns_in_the_next_call():
    weight, x = (np.random.default_rng(0).integers(0, 4, (rows, 90)).astype("f") for rows in (7, 2))
    attributes = {"parts": "dense,dense", "use_lengths": False}
    project = module.Operator("gluonqa_project", attributes, [weight, None, None])
    for cut in (1, 89):
        assert_same([project(x[:, :cut], x[:, cut:])], [x @ weight.T])


def test_denormals_are_flushed_inside_a_call_and_only_there():
    tiny = np.full(99, 1e-40, np.float32)
    assert not gate(np.full(99, 50, np.float32), tiny).view(np.int32).any()
    assert (tiny * 2).view(np.int32).all()


def test_a_thread_count_holds_for_its_own_thread_until_it_is_restored():
    default = module.threads()
    with using_threads(default + 2), ThreadPoolExecutor() as other:
        assert other.submit(module.threads).result() == default
        with using_threads(1):
            assert module.threads() == 1
        with using_threads(None):
            assert module.threads() == default + 2
    assert module.set_threads(None) is None


@pytest.mark.parametrize(("count", "error"), [(0, ValueError), (-1, ValueError), (1.5, TypeError)])
def test_a_bad_thread_count_is_refused(count, error):
    with pytest.raises(error, match="threads must be"):
        module.set_threads(count)


def test_callers_with_any_thread_counts_get_the_same_results_at_once():
    def outputs(count):
        with using_threads(count):
            return all_outputs().values()

    expected = outputs(1)
    with ThreadPoolExecutor(4) as callers:
        for found in callers.map(outputs, [2, 3, 7, 1] * 3):
            assert_same(found, expected)


@pytest.fixture
def pool():
    module.empty([100_000])
    if not module.pooled_bytes():
        pytest.skip("a sanitized build has no pool")
    gc.collect()
    module.release_buffers()
    assert module.pooled_bytes() == 0


def test_an_output_is_reused_only_once_its_last_view_is_gone(pool):
    x = np.ones(100_000, np.float32)
    view = gate(0 * x, x)[:5]
    address, second = view.ctypes.data, gate(0 * x, 4 * x)
    assert (view[0], second[0], address % 64) == (0.5, 2, 0)
    del view
    assert gate(x[9:], x[9:]).ctypes.data == address


def test_the_pool_keeps_at_most_128_mib_and_no_huge_array(pool):
    module.empty([10**7])
    assert module.pooled_bytes() == 0
    arrays = [module.empty([2**20]) for _ in range(50)]
    del arrays
    assert module.pooled_bytes() == 128 * 2**20


def test_an_array_whose_size_overflows_is_refused():
    with pytest.raises(MemoryError):
        module.empty([2**16] * 4)
