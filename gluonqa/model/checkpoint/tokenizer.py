"""From a checkpoint's tokenizer files, in any of their layouts, to what a vocabulary saves."""

import json
import re
from pathlib import Path
from typing import Any

from gluonqa.data.packing import PairTemplate
from gluonqa.data.tensor_files import report_corruption
from gluonqa.errors import InputError
from gluonqa.model.checkpoint.files import read_json
from gluonqa.model.checkpoint.sentencepiece import read_sentencepiece
from gluonqa.model.subwords import load_tokenizer

type Json = dict[str, Any]

_CLASSES = re.compile(
    r"(Bert|DistilBert|Electra|Roberta|XLMRoberta|PreTrained)Tokenizer(Fast)?|TokenizersBackend"
)
_METASPACE = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"}
_PRE_TOKENIZERS: dict[str, Json] = {  # by the model's type
    "WordPiece": {"type": "BertPreTokenizer"},
    "BPE": {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True},
    "Unigram": {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, _METASPACE]},
}
_BERT_SPECIALS = {"cls_token": "[CLS]", "sep_token": "[SEP]", "unk_token": "[UNK]"}
_ROBERTA_SPECIALS = {"cls_token": "<s>", "sep_token": "</s>", "unk_token": "<unk>"}
_BERT_NORMALIZER = {
    "type": "BertNormalizer",
    "clean_text": True,
    "handle_chinese_chars": True,
    "strip_accents": None,
    "lowercase": True,
}
_NORMALIZER_SETTINGS = {  # from tokenizer_config.json's names, which overrule tokenizer.json
    "do_lower_case": "lowercase",
    "strip_accents": "strip_accents",
    "tokenize_chinese_chars": "handle_chinese_chars",
}


def convert_tokenizer(folder: Path, name: str) -> Json:
    """Give the `lists` of a `SubwordVocabulary`. `name` is the checkpoint's, for messages."""
    settings = read_json(folder / "tokenizer_config.json", optional=True)
    settings = read_json(folder / "special_tokens_map.json", optional=True) | settings
    if not _CLASSES.fullmatch(str(settings.get("tokenizer_class") or "BertTokenizer")):
        raise _unsupported(name, settings["tokenizer_class"])
    saved = _read_definition(folder, name)
    try:
        lists = _convert(saved, settings, name)
        load_tokenizer(lists)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"The tokenizer of {name} is damaged ({error!r:.200}). Save or download it again."
        ) from None
    return lists


def convert_word_pieces(pieces: list[str]) -> Json:
    """Give the `lists` of BERT's cased tokenizer with these pieces, its special ones among them."""
    return _convert(_define_word_pieces(pieces), {"do_lower_case": False}, "the pieces")


def _define_word_pieces(pieces: list[str]) -> Json:
    vocab = {piece: number for number, piece in enumerate(pieces)}
    return {"model": {"type": "WordPiece", "vocab": vocab}}


def _read_definition(folder: Path, name: str) -> Json:
    """tokenizer.json, or the parts of it that older files amount to."""
    if (path := folder / "tokenizer.json").exists():
        return read_json(path)
    if (path := folder / "vocab.txt").exists():
        saved = _define_word_pieces(_read_lines(path))
    elif (path := folder / "vocab.json").exists():
        lines = _read_lines(folder / "merges.txt")
        merges = [line for line in lines if line and not line.startswith("#version")]
        saved = {"model": {"type": "BPE", "vocab": read_json(path), "merges": merges}}
    elif (path := folder / "sentencepiece.bpe.model").exists():
        saved = read_sentencepiece(path)
    else:
        raise InputError(
            f"{name} has no tokenizer.json, vocab.txt, vocab.json or sentencepiece.bpe.model. "
            "Save its tokenizer beside it, with the tokenizer's save_pretrained(FOLDER)."
        )
    added = read_json(folder / "added_tokens.json", optional=True)
    return saved | {"added_tokens": [{"content": text, "id": n} for text, n in added.items()]}


def _read_lines(path: Path) -> list[str]:
    with report_corruption(path):
        return path.read_text(encoding="utf-8").removesuffix("\n").split("\n")


def _convert(saved: Json, settings: Json, name: str) -> Json:
    kind = _identify_model(saved, name)
    defaults = _BERT_SPECIALS if kind == "WordPiece" else _ROBERTA_SPECIALS
    first, separator, unknown = (_spell(settings.get(key) or defaults[key]) for key in defaults)
    specials = {
        first,
        separator,
        unknown,
        "<pad>",
        "<mask>",
        *map(_spell, _list_specials(settings)),
    }
    added = [_convert_added(each, specials) for each in saved.get("added_tokens") or []]
    pieces = _list_pieces(saved["model"]["vocab"], added)
    if missing := {first, separator} - set(pieces):
        raise InputError(
            f"The tokenizer of {name} lacks the piece {min(missing)}. Name its own as cls_token "
            "and sep_token in tokenizer_config.json."
        )
    specials |= {each["content"] for each in added if each["special"]}
    model, normalizer = saved["model"] | {"type": kind}, saved.get("normalizer")
    if kind == "WordPiece":
        chosen = {
            ours: settings[key] for key, ours in _NORMALIZER_SETTINGS.items() if key in settings
        }
        if (normalizer := normalizer or _BERT_NORMALIZER)["type"] == "BertNormalizer":
            normalizer = normalizer | chosen
        defaults = {"continuing_subword_prefix": "##", "unk_token": unknown}
        model = {"max_input_chars_per_word": 100} | defaults | model
        if model["unk_token"] not in model["vocab"]:  # or the first unknown word would fail
            raise ValueError(f"it lacks the piece {model['unk_token']}")
    elif kind == "BPE":
        model = {key: model[key] for key in ("type", "vocab", "merges")}
    else:  # No piece is matched with a space, so no text can spell a special one.
        vocab = [(" " * (piece in specials) + piece, score) for piece, score in model["vocab"]]
        model = model | {"vocab": vocab}
        added = [each for each in added if not (each["special"] and each["id"] < len(vocab))]

    definition = {
        "version": "1.0",
        "added_tokens": added,
        "normalizer": normalizer,
        "pre_tokenizer": _PRE_TOKENIZERS[kind],
        "model": model,
    }
    options = {"normalizer": normalizer, "unknown": unknown}
    if kind == "BPE":
        prefixed = (saved.get("pre_tokenizer") or {}).get("add_prefix_space")
        options = {
            "add_prefix_space": bool(settings.get("add_prefix_space", prefixed)),
            "added_sizes": {each["content"]: len(each["content"].encode()) for each in added},
        }
    between = [separator] * (1 if kind == "WordPiece" else 2)
    return {
        "subwords": pieces,
        "characters": [],
        "template": PairTemplate([first], between, [separator])._asdict(),
        "tokenizer": {"kind": kind, "definition": json.dumps(definition), "options": options},
    }


def _identify_model(saved: Json, name: str) -> str:
    """Its type, which early files leave out. Refuse what the families' own tokenizers don't do."""
    model = saved["model"]
    guess = "BPE" if "merges" in model else "Unigram" if "unk_id" in model else "WordPiece"
    if (kind := model.get("type", guess)) not in _PRE_TOKENIZERS:
        raise _unsupported(name, kind)
    found, usual = (
        set(re.findall(r'"type": "(\w+)"', json.dumps(each)))
        for each in (saved.get("pre_tokenizer"), _PRE_TOKENIZERS[kind])
    )
    if others := found - usual - {"Sequence", "Split"}:  # tokenizers 1.0 saves the usual as Split
        raise _unsupported(name, f"{kind} after {min(others)}")
    if kind == "BPE" and saved.get("normalizer"):
        raise _unsupported(name, "BPE after a normalizer")
    if kind == "BPE" and sum(len(piece) == 1 for piece in model["vocab"]) < 256:
        raise _unsupported(name, "BPE without a piece for each byte")
    if model.get("byte_fallback"):
        raise _unsupported(name, f"{kind} with byte_fallback")
    return kind


def _unsupported(name: str, what: str) -> InputError:
    return InputError(
        f"The tokenizer of {name} is {what}, which isn't supported. Choose a checkpoint with "
        "BERT's, RoBERTa's or XLM-R's."
    )


def _list_specials(settings: Json) -> list[str | Json]:
    named = [value for key, value in settings.items() if key.endswith("_token")]
    listed = settings.get("additional_special_tokens") or []
    return [each for each in [*named, *listed] if isinstance(each, str | dict)]


def _spell(token: str | Json) -> str:
    return token if isinstance(token, str) else token["content"]


def _convert_added(token: Json, specials: set[str]) -> Json:
    """It takes in no spaces, so that its length is its length in the text."""
    special = token.get("special", token["content"] in specials)
    defaults = {"single_word": False, "normalized": not special, "special": special}
    kept = {key: token[key] for key in ("id", "content", *defaults) if key in token}
    return defaults | kept | {"lstrip": False, "rstrip": False}


def _list_pieces(vocab: dict[str, int] | list[Any], added: list[Json]) -> list[str]:
    """In the order of their ids. An id that no piece has is left empty."""
    if isinstance(vocab, dict):
        by_id = {number: piece for piece, number in vocab.items()}
    else:
        by_id = {number: piece for number, (piece, _) in enumerate(vocab)}
    by_id |= {each["id"]: each["content"] for each in added}
    return [by_id.get(number, "") for number in range(max(by_id) + 1)]
