"""transformers' BERT as a contender in fine-tuning. It is handed its batches ready made."""

import time
from typing import Any

import numpy as np
import torch
from transformers import BertConfig, BertForQuestionAnswering

_OF_A_LAYER = {  # from our blocks' paths to its modules'
    "attention.output": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "feed_forward.expand": "intermediate.dense",
    "feed_forward.contract": "output.dense",
    "feed_forward_norm": "output.LayerNorm",
}


class TorchFineTuning:
    def __init__(self, task: dict[str, Any], autocast: bool) -> None:
        torch.manual_seed(0)
        torch.set_flush_denormal(True)  # as our kernels do
        self._settings, self._autocast = (settings := task["settings"]), autocast
        config = BertConfig(
            vocab_size=len(task["table"]),
            hidden_size=settings["hidden_size"],
            num_hidden_layers=settings["layers"],
            num_attention_heads=settings["heads"],
            intermediate_size=settings["feed_forward_size"],
            hidden_dropout_prob=settings["dropout"],
            attention_probs_dropout_prob=0,  # as in ours, which lets PyTorch fuse its attention
        )
        self._model = BertForQuestionAnswering(config)
        state = _rename(task["weights"], task["table"], settings["layers"])
        self._model.load_state_dict({name: torch.tensor(x) for name, x in state.items()})
        self._model.get_input_embeddings().requires_grad_(False)
        self._trained = [each for each in self._model.parameters() if each.requires_grad]
        groups = [
            {"params": [x for x in self._trained if x.ndim == rank], "weight_decay": decay}
            for rank, decay in {2: settings["weight_decay"], 1: 0}.items()
        ]
        self._optimizer = torch.optim.AdamW(groups, settings["learning_rate"], fused=True)
        self._batches = [{n: torch.tensor(x) for n, x in each.items()} for each in task["batches"]]

    @torch.no_grad()
    def logits(self) -> np.ndarray:
        """(2, batch, n): of the first batch's contexts, less those of the first token."""
        output = self._model.eval()(**self._batches[0])
        logits = torch.stack([output.start_logits, output.end_logits])
        in_context = self._batches[0]["token_type_ids"][0].nonzero()[:-1, 0]
        return (logits[..., in_context] - logits[..., :1]).numpy()

    def warm_up(self) -> None:
        self._model.train()
        self._step(self._batches[0])

    def turn(self) -> float:
        began = time.perf_counter()
        for batch in self._batches:
            self._step(batch)
        return sum(len(each["input_ids"]) for each in self._batches) / (time.perf_counter() - began)

    def _step(self, batch: dict[str, torch.Tensor]) -> None:
        with torch.autocast("cpu", torch.bfloat16, enabled=self._autocast):
            loss = self._model(**batch).loss
        if not loss.isfinite():
            raise RuntimeError("The loss is not finite.")
        self._optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._trained, self._settings["clip_norm"], foreach=True)
        self._optimizer.step()


def _rename(ours: dict[str, np.ndarray], table: np.ndarray, layers: int) -> dict[str, np.ndarray]:
    state = {
        "bert.embeddings.word_embeddings.weight": table,
        "bert.embeddings.position_embeddings.weight": ours["embedding.positions"],
        "bert.embeddings.token_type_embeddings.weight": ours["embedding.segments"],
    }
    modules = {"embedding.norm": "bert.embeddings.LayerNorm", "pointers": "qa_outputs"}
    for number in range(layers):
        own, its = f"layers.{number}.", f"bert.encoder.layer.{number}."
        modules |= {own + block: its + module for block, module in _OF_A_LAYER.items()}
        for kind in "weight", "bias":
            thirds = np.split(ours[f"{own}attention.qkv.{kind}"], 3)
            for name, third in zip(("query", "key", "value"), thirds, strict=True):
                state[f"{its}attention.self.{name}.{kind}"] = third
    for block, module in modules.items():
        state[f"{module}.weight"] = ours[f"{block}.{'gain' if 'norm' in block else 'weight'}"]
        state[f"{module}.bias"] = ours[f"{block}.bias"]
    return state
