"""Tiny random checkpoints in Hugging Face's layout, written without PyTorch or a network."""

import json
import string
import struct
from pathlib import Path

import numpy as np
import safetensors.numpy

FAMILIES = "bert", "distilbert", "roberta", "xlm-roberta", "electra"
HIDDEN, HEADS, LAYERS, INNER, POSITIONS = 32, 4, 2, 48, 512
WORDS = "the mill was built in by who when it opened harbour trust bridge is red".split()  # noqa: SIM905
_CHARACTERS = string.ascii_letters + string.digits + string.punctuation + "é橋"


def write_checkpoint(
    folder, family="bert", *, head=True, tokenizer_json=True, seed=0, **config_changes
):
    """Write a checkpoint into `folder`, and return that as a Path.

    Args:
        folder: It is made if need be.
        family: One of FAMILIES.
        head: Whether it has an answer head, or "relevance" for a reranker's. Without one,
            its weights' names have no prefix.
        tokenizer_json: False for the older files, such as vocab.txt, in its place.
        seed: Of the weights.
        **config_changes: To config.json, such as max_position_embeddings=64.
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    write = {"roberta": _write_bpe, "xlm-roberta": _write_unigram}.get(family, _write_wordpiece)
    config = _make_config(family, write(folder, tokenizer_json)) | config_changes
    _write_json(folder / "config.json", config)
    tensors = _make_tensors(family, config, head, np.random.default_rng(seed))
    safetensors.numpy.save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    return folder


def _make_config(family, pieces):
    config = {"model_type": family, "vocab_size": pieces, "max_position_embeddings": POSITIONS}
    if family == "distilbert":
        sizes = {"dim": HIDDEN, "n_heads": HEADS, "n_layers": LAYERS, "hidden_dim": INNER}
        return config | sizes | {"activation": "gelu"}
    config |= {"hidden_size": HIDDEN, "num_attention_heads": HEADS, "num_hidden_layers": LAYERS}
    config |= {"intermediate_size": INNER, "hidden_act": "gelu", "type_vocab_size": 2}
    if "roberta" in family:
        config |= {"max_position_embeddings": POSITIONS + 2, "pad_token_id": 1}
        config |= {"type_vocab_size": 1, "layer_norm_eps": 1e-5}
    return config | ({"embedding_size": 16} if family == "electra" else {})


def layer_modules(family, number):
    """The names of a layer's Q, K, V, output, norm, two feed-forward layers and second norm."""
    if family == "distilbert":
        attention = [f"attention.{each}_lin" for each in ("q", "k", "v", "out")]
        names = [*attention, "sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"]
        return [f"transformer.layer.{number}.{each}" for each in names]
    names = [f"attention.self.{each}" for each in ("query", "key", "value")]
    names += ["attention.output.dense", "attention.output.LayerNorm"]
    names += ["intermediate.dense", "output.dense", "output.LayerNorm"]
    return [f"encoder.layer.{number}.{each}" for each in names]


def _make_tensors(family, config, head, random):
    def make_module(name, *shape):
        is_norm = len(shape) == 1
        weight = random.normal(is_norm, 0.2 if is_norm else shape[1] ** -0.5, shape)
        return {f"{name}.weight": weight, f"{name}.bias": random.normal(0, 0.2, shape[0])}

    width = config.get("embedding_size", HIDDEN)
    tables = {"word": "vocab_size", "position": "max_position_embeddings"}
    tables |= {} if family == "distilbert" else {"token_type": "type_vocab_size"}
    tensors = {
        f"embeddings.{name}_embeddings.weight": random.normal(0, 1, (config[rows], width))
        for name, rows in tables.items()
    }
    tensors |= make_module("embeddings.LayerNorm", width)
    if width != HIDDEN:
        tensors |= make_module("embeddings_project", HIDDEN, width)
    shapes = [*[(HIDDEN, HIDDEN)] * 4, (HIDDEN,), (INNER, HIDDEN), (HIDDEN, INNER), (HIDDEN,)]
    for number in range(LAYERS):
        for name, shape in zip(layer_modules(family, number), shapes, strict=True):
            tensors |= make_module(name, *shape)
    if head:
        tensors = {f"{family.removeprefix('xlm-')}.{name}": each for name, each in tensors.items()}
    if head == "relevance":
        tensors |= make_module(f"{family}.pooler.dense", HIDDEN, HIDDEN)
        tensors |= make_module("classifier", 1, HIDDEN)
    elif head:
        tensors |= make_module("qa_outputs", 2, HIDDEN)
    return {name: each.astype(np.float32) for name, each in tensors.items()}


def _write_wordpiece(folder, tokenizer_json):
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    pieces = [*specials, *WORDS, *_CHARACTERS, *(f"##{each}" for each in _CHARACTERS), "##ing"]
    _write_json(folder / "tokenizer_config.json", {"do_lower_case": True})
    if tokenizer_json:
        model = {"type": "WordPiece", "vocab": _number(pieces), "unk_token": "[UNK]"}
        model |= {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
        normalizer = {"type": "BertNormalizer", "clean_text": True, "handle_chinese_chars": True}
        normalizer |= {"strip_accents": None, "lowercase": True}
        _write_tokenizer(folder, specials, normalizer, {"type": "BertPreTokenizer"}, model)
    else:
        (folder / "vocab.txt").write_text("\n".join(pieces) + "\n", encoding="utf-8")
    return len(pieces)


def _write_bpe(folder, tokenizer_json):
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    alphabet = map(chr, [*visible, *range(256, 512 - len(visible))])  # a character for each byte
    specials = ["<s>", "<pad>", "</s>", "<unk>"]
    stems = dict.fromkeys(f"Ġ{word[:n]}" for word in WORDS for n in range(1, len(word) + 1))
    vocab = _number([*specials, *alphabet, *stems, "<mask>"])
    merges = [f"{stem[:-1]} {stem[-1]}" for stem in stems]
    if tokenizer_json:
        byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
        model = {"type": "BPE", "vocab": vocab, "merges": merges}
        _write_tokenizer(folder, specials, None, byte_level, model)
    else:
        _write_json(folder / "vocab.json", vocab)
        (folder / "merges.txt").write_text("\n".join(["#version: 0.2", *merges, ""]), "utf-8")
    return len(vocab)


def _write_unigram(folder, tokenizer_json):
    specials = ["<s>", "<pad>", "</s>", "<unk>"]
    pieces = ["▁", *(f"▁{word}" for word in WORDS), *_CHARACTERS, "ing"]
    vocab = [*([each, 0.0] for each in specials), *([each, -5.0] for each in pieces)]
    model = {"type": "Unigram", "vocab": [*vocab, ["<mask>", 0.0]], "unk_id": 3}
    metaspace = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"}
    steps = {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, metaspace]}
    if tokenizer_json:
        _write_tokenizer(folder, specials, {"type": "NFKC"}, steps, model)
    else:
        _write_sentencepiece(folder, ["<unk>", "<s>", "</s>", *pieces])
    return len(model["vocab"])


def _write_sentencepiece(folder, pieces):
    def encode_field(number, content):  # of under 128 bytes
        return bytes([number << 3 | 2, len(content)]) + content

    score, kind = b"\x15" + struct.pack("<f", -5), b"\x18\x01"
    fields = [encode_field(1, encode_field(1, each.encode()) + score + kind) for each in pieces]
    normalizer = encode_field(3, encode_field(1, b"identity"))
    (folder / "sentencepiece.bpe.model").write_bytes(b"".join(fields) + normalizer)


def _write_tokenizer(folder, specials, normalizer, pre_tokenizer, model):
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    added = [{"id": n, "content": each, "special": True} | flags for n, each in enumerate(specials)]
    parts = {"normalizer": normalizer, "pre_tokenizer": pre_tokenizer, "model": model}
    if model["type"] == "WordPiece":
        template = {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]}
    else:
        template = {"type": "RobertaProcessing", "cls": ["<s>", 0], "sep": ["</s>", 2]}
        template |= {"trim_offsets": True, "add_prefix_space": False}
    parts |= {"post_processor": template, "truncation": None, "padding": None, "decoder": None}
    _write_json(folder / "tokenizer.json", {"version": "1.0", "added_tokens": added} | parts)


def _number(pieces):
    return {piece: number for number, piece in enumerate(pieces)}


def _write_json(path, value):
    path.write_text(json.dumps(value))
