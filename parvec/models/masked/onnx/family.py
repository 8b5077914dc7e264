"""The models that share BERT's architecture, and where each keeps its weights."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple, Self

from parvec.models.masked.pieces import KNOWN_TOKENISERS, WORD_PIECES, Pieces, tokeniser_class


class Names(NamedTuple):
    """Of the parts of a model. Those of a layer follow its `layer`."""

    layer: str = "encoder.layer.{}."
    attention: tuple[str, ...] = (
        "attention.self.query",
        "attention.self.key",
        "attention.self.value",
    )
    mixing: str = "attention.output.dense"
    first_norm: str = "attention.output.LayerNorm"
    widening: str = "intermediate.dense"
    narrowing: str = "output.dense"
    second_norm: str = "output.LayerNorm"
    head: str = "lm_head.dense"
    head_norm: str = "lm_head.layer_norm"
    output: str = "lm_head.decoder"
    output_bias: str = "lm_head.bias"


_ROBERTA = Names()
_BERT = Names(
    head="cls.predictions.transform.dense",
    head_norm="cls.predictions.transform.LayerNorm",
    output="cls.predictions.decoder",
    output_bias="cls.predictions.bias",
)
_DISTILBERT = Names(
    "transformer.layer.{}.",
    ("attention.q_lin", "attention.k_lin", "attention.v_lin"),
    *("attention.out_lin", "sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"),
    *("vocab_transform", "vocab_layer_norm", "vocab_projector", "vocab_projector.bias"),
)
FAMILY = {"bert": _BERT, "distilbert": _DISTILBERT} | dict.fromkeys(
    ["roberta", "xlm-roberta", "camembert"], _ROBERTA
)


class Shape(NamedTuple):
    architecture: str
    depth: int
    heads: int
    epsilon: float
    first_position: int
    tied: bool  # the output embeddings are the input ones

    @classmethod
    def of(cls, config: dict[str, Any]) -> Self:
        architecture = config["model_type"]
        return cls(
            architecture,
            config.get("n_layers") or config["num_hidden_layers"],
            config.get("n_heads") or config["num_attention_heads"],
            config.get("layer_norm_eps", 1e-12),
            _padding_id(config) + 1 if FAMILY[architecture] is _ROBERTA else 0,
            config.get("tie_word_embeddings", True),
        )


def read_config(folder: Path) -> dict[str, Any]:
    config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
    return config


def has_plain_layers(config: dict[str, Any]) -> bool:
    return (
        config.get("model_type") in FAMILY
        and config.get("hidden_act", config.get("activation", "gelu")) == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
        and not config.get("auto_map")
    )


def obstacle(folder: Path) -> str | None:
    """Why the model in a folder cannot be converted, if it cannot."""
    if not has_plain_layers(config := read_config(folder)):
        return f"its architecture, {config.get('model_type')}, is not plain BERT's"
    if not any(folder.glob("*.safetensors")):
        return "its weights are not in safetensors files"
    if (tokeniser := tokeniser_class(folder)) not in KNOWN_TOKENISERS:
        return f"its tokeniser, {tokeniser}, has rules of its own"
    lists_pieces = tokeniser in WORD_PIECES and (folder / "vocab.txt").exists()
    if not ((folder / "tokenizer.json").exists() or lists_pieces):
        return "it has no tokenizer.json"
    if not has_plain_positions(config, Pieces.from_folder(folder)):
        return "the padding id in its config is not its tokeniser's"
    return None


def _padding_id(config: dict[str, Any]) -> int:
    """RoBERTa numbers positions from the one after this id, and skips any piece that has it."""
    return int(config.get("pad_token_id", 1))


def has_plain_positions(config: dict[str, Any], pieces: Pieces) -> bool:
    """Whether the model is of the family, and gives every piece the position after the last one's."""
    names = FAMILY.get(config["model_type"])
    return names is not None and (names is not _ROBERTA or pieces.is_padding(_padding_id(config)))


def usual_name(name: str) -> str:
    """Without the model's own prefix, and with today's names for a norm's two parts."""
    name = re.sub(r"^(bert|roberta|distilbert)\.", "", name)
    return name.replace(".gamma", ".weight").replace(".beta", ".bias")
