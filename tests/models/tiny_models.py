"""Masked models with random weights, a few kilobytes each."""

import json

WORDS = "the a we took coach bus train to london and slept told players run team its home".split()
LETTERS = list("abcdefghijklmnopqrstuvwxyz.,=")
SIZES = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4}


def write(folder, architecture, words=WORDS, letters=LETTERS, **settings):
    import tokenizers
    import torch
    import transformers

    pieces = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]", *dict.fromkeys(words + letters)]
    pieces += [f"##{letter}" for letter in letters]
    folder.mkdir()
    (folder / "vocab.txt").write_text("\n".join(pieces))
    tokenizers.BertWordPieceTokenizer(str(folder / "vocab.txt")).save(
        str(folder / "tokenizer.json")
    )
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "BertTokenizer"}))
    sizes = SIZES | {"intermediate_size": 64, "hidden_dim": 64, "max_position_embeddings": 130}
    config = transformers.AutoConfig.for_model(
        architecture, vocab_size=len(pieces), pad_token_id=1, **sizes | settings
    )
    torch.manual_seed(1)
    model = transformers.AutoModelForMaskedLM.from_config(config)
    with torch.no_grad():  # biases and norms start as zeros and ones, which would hide mistakes
        for weights in model.parameters():
            weights += 0.1 * torch.randn_like(weights)
    model.save_pretrained(folder)
    return folder
