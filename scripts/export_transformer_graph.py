"""Export a transformer of one layer, from which the graphs of all others are derived.

Run it after a change to `TransformerReader` or its blocks.
"""

import json
import re

from gluonqa.config import TransformerConfig
from gluonqa.model.transformer_graph import BLANKS, TEMPLATE
from gluonqa.networks.architectures import TransformerReader
from gluonqa.networks.export import trace

# It has every optional part, and the values that become blanks are like no other in the graph.
CONFIG = TransformerConfig(
    layers=1,
    heads=101,
    norm_epsilon=0.103,
    hidden_size=101,
    embedding_size=1,
    feed_forward_size=1,
    dropout=0,
    null_answer=True,
)

if __name__ == "__main__":
    text = trace(TransformerReader(CONFIG)).to_json()
    for setting, blank in BLANKS.items():
        value = re.escape(json.dumps(getattr(CONFIG, setting)))
        text = re.sub(rf"(?<= ){value}(?=[,}}\]])", blank, text)
    TEMPLATE.write_text(text)
