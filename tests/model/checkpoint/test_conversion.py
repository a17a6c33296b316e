import json
import math

import numpy as np
import pytest
import safetensors.numpy

from gluonqa import Reader
from gluonqa.errors import InputError
from gluonqa.model.storage import open_model
from tests.checkpoints import FAMILIES, HEADS, LAYERS, layer_modules, write_checkpoint

QUESTION, CONTEXT = "Who built the mill?", "The mill was built by the Harbour Trust in 1854."


def compute_logits(folder, family, ids, question_size):
    """BERT's equations in float64, straight from the checkpoint's own tensors."""
    tensors = safetensors.numpy.load_file(folder / "model.safetensors")
    prefix = f"{family.removeprefix('xlm-')}."
    tensors = {name.removeprefix(prefix): each.astype(float) for name, each in tensors.items()}
    is_roberta = "roberta" in family

    def linear(x, name):
        return x @ tensors[f"{name}.weight"].T + tensors[f"{name}.bias"]

    def norm(x, name):
        x = x - x.mean(1, keepdims=True)
        x /= np.sqrt(x.var(1, keepdims=True) + (1e-5 if is_roberta else 1e-12))
        return x * tensors[f"{name}.weight"] + tensors[f"{name}.bias"]

    steps = np.arange(len(ids))
    x = tensors["embeddings.word_embeddings.weight"][ids]
    x += tensors["embeddings.position_embeddings.weight"][steps + 2 * is_roberta]
    if family != "distilbert":
        segments = (steps >= question_size) * (not is_roberta)
        x += tensors["embeddings.token_type_embeddings.weight"][segments.astype(int)]
    x = norm(x, "embeddings.LayerNorm")
    if family == "electra":
        x = linear(x, "embeddings_project")
    for number in range(LAYERS):
        *qkv, output, first_norm, expand, contract, second_norm = layer_modules(family, number)
        q, k, v = (np.stack(np.split(linear(x, name), HEADS, axis=1)) for name in qkv)
        weights = np.exp(q @ k.mT / math.sqrt(q.shape[2]))
        attended = np.hstack(weights / weights.sum(2, keepdims=True) @ v)
        x = norm(x + linear(attended, output), first_norm)
        inner = linear(x, expand)
        inner *= (1 + np.vectorize(math.erf)(inner / math.sqrt(2))) / 2
        x = norm(x + linear(inner, contract), second_norm)
    return linear(x, "qa_outputs").T


@pytest.mark.parametrize("family", FAMILIES)
def test_the_logits_are_the_checkpoints_own(family, tmp_path):
    reader = Reader.load(write_checkpoint(tmp_path, family), precision="float32")
    question, context = (reader.model.tokenize(text).words for text in (QUESTION, CONTEXT))
    if "roberta" in family:
        head, last = ["<s>", *question, "</s>", "</s>"], "</s>"
    else:
        head, last = ["[CLS]", *question, "[SEP]"], "[SEP]"
    vocab = json.loads((tmp_path / "tokenizer.json").read_text())["model"]["vocab"]
    ids = [list(dict(vocab)).index(piece) for piece in [*head, *context, last]]
    logits = compute_logits(tmp_path, family, ids, len(head))
    (found,) = reader.score_windows([(question, context)])
    np.testing.assert_allclose(found, logits[:, len(head) : -1] - logits[:, :1], atol=1e-4)


def rewrite(folder, change):
    path = folder / "model.safetensors"
    safetensors.numpy.save_file(change(safetensors.numpy.load_file(path)), path)


def use_old_names(folder):
    def rename(name):
        return name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")

    rewrite(folder, lambda tensors: {rename(name): each for name, each in tensors.items()})


def drop_prefix(folder):
    rewrite(folder, lambda tensors: {n.removeprefix("bert."): each for n, each in tensors.items()})


def shard(folder):
    tensors = safetensors.numpy.load_file(folder / "model.safetensors")
    (folder / "model.safetensors").unlink()
    files = {name: f"model-0000{n % 2 + 1}-of-00002.safetensors" for n, name in enumerate(tensors)}
    for file in set(files.values()):
        part = {name: each for name, each in tensors.items() if files[name] == file}
        safetensors.numpy.save_file(part, folder / file)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": files}))


def use_float16(folder):
    rewrite(folder, lambda tensors: {n: each.astype(np.float16) for n, each in tensors.items()})


def use_bfloat16(folder):
    rewrite(
        folder,
        lambda tensors: {n: each.view("u2")[..., 1::2].copy() for n, each in tensors.items()},
    )
    path = folder / "model.safetensors"
    content = path.read_bytes()
    stop = 8 + int.from_bytes(content[:8], "little")
    header = content[8:stop].replace(b'"U16"', b'"BF16"')
    path.write_bytes(len(header).to_bytes(8, "little") + header + content[stop:])


@pytest.mark.parametrize(
    ("change", "tolerance"),
    [(use_old_names, 0), (drop_prefix, 0), (shard, 0), (use_float16, 1e-3), (use_bfloat16, 1e-2)],
)
def test_every_way_to_save_weights_gives_the_same_model(change, tolerance, tmp_path):
    expected = open_model(write_checkpoint(tmp_path / "usual"))
    change(write_checkpoint(tmp_path / "other"))
    found = open_model(tmp_path / "other")
    assert found.weights.keys() == expected.weights.keys()
    for name, each in (found.weights | found.vocabulary.arrays).items():
        assert each.dtype == np.float32
        wanted = (expected.weights | expected.vocabulary.arrays)[name]
        np.testing.assert_allclose(each, wanted, tolerance, tolerance / 100)


def test_bert_with_xlm_rs_tokenizer_has_one_segment(tmp_path):
    """As multilingual MiniLM has."""
    folder = write_checkpoint(tmp_path / "bert", vocab_size=500)
    other = write_checkpoint(tmp_path / "xlm", "xlm-roberta")
    (other / "tokenizer.json").replace(folder / "tokenizer.json")
    model = open_model(folder)
    assert model.config.segments == len(model.weights["embedding.segments"]) == 1
    assert model.vocabulary.template == (["<s>"], ["</s>", "</s>"], ["</s>"])


def test_an_encoder_without_a_head_converts_but_does_not_answer(tmp_path):
    model = open_model(write_checkpoint(tmp_path, head=False))
    assert not any(name.startswith("pointers") for name in model.weights)
    with pytest.raises(InputError, match=r"no head for question answering.*train --init"):
        Reader(model)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "deberta-v2"}, "the architecture deberta-v2.*Choose a checkpoint of BERT"),
        ({"model_type": None}, "no model_type"),
        ({"hidden_act": "gelu_new"}, "hidden_act = gelu_new"),
        ({"position_embedding_type": "relative_key"}, "position_embedding_type = relative_key"),
        ({"is_decoder": True}, "is_decoder = True"),
        ({"auto_map": {"AutoModel": "own.Model"}}, "code of its own"),
        ({"num_attention_heads": 5}, "5 heads"),
        ({"num_hidden_layers": 3}, r"lacks the weight encoder\.layer\.2\."),
        ({"intermediate_size": 7}, r"has the shape \(48, 32\).*implies \(7, 32\)"),
        ({"vocab_size": 20}, "has vectors for 20"),
        ({"model_type": "roberta", "pad_token_id": None}, "pad_token_id = None"),
    ],
)
def test_another_network_is_refused_by_name(changes, message, tmp_path):
    with pytest.raises(InputError, match=message):
        open_model(write_checkpoint(tmp_path, **changes))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.safetensors", None, r"no model\.safetensors.*\.bin file.*save_pretrained"),
        ("model.safetensors", "half", r"model\.safetensors is truncated or damaged"),
        ("config.json", None, r"config\.json is missing"),
        ("config.json", "[]", r"config\.json is truncated or damaged"),
        ("tokenizer.json", None, r"no tokenizer\.json, vocab\.txt"),
        ("tokenizer.json", "{}", "tokenizer of .* is damaged"),
        ("tokenizer.json", '{"model": {"type": "WordLevel"}}', "is WordLevel"),
        ("tokenizer_config.json", '{"tokenizer_class": "BertJapaneseTokenizer"}', "BertJapanese"),
        ("tokenizer_config.json", '{"cls_token": "<go>"}', "lacks the piece <go>"),
    ],
)
def test_a_missing_or_bad_file_is_named(name, content, message, tmp_path):
    (write_checkpoint(tmp_path) / name).unlink()
    (tmp_path / "pytorch_model.bin").touch()
    if content:
        (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        open_model(tmp_path)


def test_a_tokenizer_that_the_library_refuses_is_an_input_error(tmp_path):
    write_checkpoint(tmp_path, "roberta", tokenizer_json=False, head=False)
    (tmp_path / "merges.txt").write_text("no such pieces\n")
    with pytest.raises(InputError, match=r"tokenizer of .* is damaged"):
        open_model(tmp_path)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("qa_outputs.bias", lambda each: each + np.inf, "NaN or infinite"),
        ("bert.embeddings.word_embeddings.weight", lambda each: each * np.nan, "NaN or infinite"),
        ("bert.embeddings.token_type_embeddings.weight", lambda each: each[:1], r"implies \(2, "),
    ],
)
def test_a_weight_that_cannot_give_answers_is_named(name, change, message, tmp_path):
    rewrite(write_checkpoint(tmp_path), lambda tensors: tensors | {name: change(tensors[name])})
    with pytest.raises(InputError, match=f"{name.removeprefix('bert.')} of .*{message}"):
        open_model(tmp_path)


def test_a_vocabulary_with_no_piece_for_unknown_words_is_refused(tmp_path):
    path = write_checkpoint(tmp_path, tokenizer_json=False, head=False) / "vocab.txt"
    path.write_bytes(path.read_bytes().replace(b"[UNK]", b"[OTHER]"))
    with pytest.raises(InputError, match=r"lacks the piece \[UNK\]"):
        open_model(tmp_path)


def test_a_sentencepiece_score_of_the_wrong_size_is_damage(tmp_path):
    write_checkpoint(tmp_path, "xlm-roberta", tokenizer_json=False)
    path = tmp_path / "sentencepiece.bpe.model"
    path.write_bytes(path.read_bytes() + b"\x0a\x06\x0a\x01a\x12\x01b")
    with pytest.raises(InputError, match=r"bpe\.model is truncated or damaged"):
        open_model(tmp_path)
