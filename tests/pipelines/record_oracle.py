"""Records what the pipeline of transformers 5.2.0 answers, to random calls on tiny checkpoints.

Run it from the repository's root, in an environment with that release, whenever the checkpoints
change: `python -m tests.pipelines.record_oracle > tests/pipelines/oracle.jsonl`.
"""

import argparse
import json
import random
import tempfile

import tokenizers
import transformers

from tests.checkpoints import FAMILIES, WORDS, write_checkpoint

_AWKWARD = [
    *["The", "MILL", "mill.", "(red)", "1,854.5", "it's", "O'Neil", "built-in", "opening", "--"],
    *["café", "橋", "東京", "😀", "ﬁne", "İ", "“trust”", "zero\u200bwidth", "\x00"],
]
_GAPS = [" "] * 12 + ["  ", "\n", "\n\n", "\t", "\xa0", ", ", ""]
_CHOICES = {
    "top_k": [1, 2, 3, 6],
    "max_answer_len": [1, 2, 5, 40],
    "handle_impossible_answer": [True, False],
    "align_to_words": [True, False],
    "max_question_len": [1, 64],
}


def make_text(draw, most_words):
    words = draw.choices(WORDS * 3 + _AWKWARD, k=draw.randint(1, most_words))
    return draw.choice(["", "", " "]) + "".join(word + draw.choice(_GAPS) for word in words)


def make_call(draw):
    call = {name: draw.choice(each) for name, each in _CHOICES.items() if draw.random() < 0.5}
    if draw.random() < 0.6:
        call["max_seq_len"] = draw.randint(40, 80)
        call |= draw.choice([{}, {"doc_stride": 0}, {"doc_stride": draw.randint(1, 16)}])
    most_words = draw.choice([3, 30, 40, 40 if "max_seq_len" in call else 250])
    return call | {"question": make_text(draw, 4), "context": make_text(draw, most_words)}


def load_oracle(folder, family):
    """XLM-R gets back its normalizer and its second separator, which 5.2.0 leaves out."""
    oracle = transformers.pipeline("question-answering", model=str(folder))
    if family == "xlm-roberta":
        backend = oracle.tokenizer.backend_tokenizer
        backend.normalizer = tokenizers.Tokenizer.from_file(f"{folder}/tokenizer.json").normalizer
        backend.post_processor = tokenizers.processors.RobertaProcessing(
            ("</s>", 2), ("<s>", 0), trim_offsets=False
        )
    return oracle


def record(oracle, draw, count):
    """Calls with their answers. Those that the oracle fails on are left out."""
    while count:
        call = make_call(draw)
        try:
            found = oracle(**call)
        except KeyboardInterrupt:
            raise
        except BaseException:  # its tokenizer panics where a window has no room
            continue
        found = [found] if isinstance(found, dict) else found
        answers = [[each["start"], each["end"], float(f"{each['score']:.6g}")] for each in found]
        yield {"call": call, "answers": answers}
        count -= 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=20, help="of calls for each family")
    count = parser.parse_args().count
    for family in FAMILIES:
        with tempfile.TemporaryDirectory() as folder:
            oracle = load_oracle(write_checkpoint(folder, family), family)
            for each in record(oracle, random.Random(family), count):
                print(json.dumps({"family": family} | each))
