"""A masked model's own tokeniser."""

import json
import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import Any, Self

from tokenizers import BertWordPieceTokenizer, Tokenizer, normalizers, pre_tokenizers

from parvec.errors import Span

# Classes of tokeniser in transformers, without any "Fast".
WORD_PIECES = ("BertTokenizer", "DistilBertTokenizer", "ElectraTokenizer")
KNOWN_TOKENISERS = (
    *WORD_PIECES,
    *("RobertaTokenizer", "XLMRobertaTokenizer", "CamembertTokenizer"),
    *("PreTrainedTokenizer", "TokenizersBackend"),
)


class Pieces:
    def __init__(self, tokenizer: Tokenizer, special: Collection[int], mask: int, unknown: int):
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True
        self._tokenizer = tokenizer
        self._special = frozenset(special)
        self._unknown = unknown
        self.mask = mask
        self.size: int = max(mask + 1, tokenizer.get_vocab_size(with_added_tokens=False))
        sample = tokenizer.encode("a")
        text = [at for at, added in enumerate(sample.special_tokens_mask) if not added]
        self.opening = tuple(sample.ids[: text[0]])
        self.closing = tuple(sample.ids[text[-1] + 1 :])

    @classmethod
    def from_folder(cls, folder: Path) -> Self:
        """For the BERT family, whose special pieces are spelt in one of two ways."""
        if (folder / "tokenizer.json").exists():
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        else:
            tokenizer = Tokenizer.from_str(
                BertWordPieceTokenizer(str(folder / "vocab.txt")).to_str()
            )
        if tokeniser_class(folder) in WORD_PIECES:
            _follow_settings(tokenizer, _settings(folder / "tokenizer_config.json"))
        added = tokenizer.get_added_tokens_decoder()
        special = {token.content: piece for piece, token in added.items() if token.special}
        mask, unknown = ("[MASK]", "[UNK]") if "[MASK]" in special else ("<mask>", "<unk>")
        if mask not in special:
            raise ValueError("its tokeniser has no mask")
        return cls(tokenizer, special.values(), special[mask], special[unknown])

    def is_padding(self, piece: int) -> bool:
        return self._tokenizer.id_to_token(piece) in ("<pad>", "[PAD]")

    def cut(self, text: str) -> tuple[tuple[int, ...], list[Span]]:
        """The pieces of a text, and where each lies in it. Nothing in it is a special piece."""
        # After a space, the first word is cut like any other.
        found = self._tokenizer.encode(" " + text, add_special_tokens=False)
        ids = tuple(self._unknown if piece in self._special else piece for piece in found.ids)
        return ids, [(start - 1, end - 1) for start, end in found.offsets]

    def of(self, text: str) -> tuple[int, ...]:
        return self.cut(text)[0]

    def of_each(self, words: list[str]) -> list[list[int]]:
        """The same for many words. One with a character that the model lacks gets no pieces."""
        spaced = [" " + word for word in words]
        cuts = (c.ids for c in self._tokenizer.encode_batch_fast(spaced, add_special_tokens=False))
        return [ids if self._special.isdisjoint(ids) else [] for ids in cuts]

    def rarity(self, text: str) -> tuple[int, int]:
        """Common spellings have few pieces, and those come early in the list."""
        pieces = self.of(text)
        return len(pieces), max(pieces, default=0)

    def whole_words(self, count: int) -> dict[int, str]:
        """Of the first `count` pieces, those that are all letters and can stand between spaces."""
        ids = range(min(self._tokenizer.get_vocab_size(), count))
        texts = (text.strip() for text in self._tokenizer.decode_batch([[piece] for piece in ids]))
        found = {
            piece: text
            for piece, text in zip(ids, texts, strict=True)
            if _is_word(text) and piece not in self._special
        }
        spaced = [" " + text for text in found.values()]
        again = self._tokenizer.encode_batch(spaced, add_special_tokens=False)
        words = {i: found[i] for i, cut in zip(found, again, strict=True) if cut.ids == [i]}
        if not words:
            raise ValueError("none of its pieces is a whole word")
        return words


def tokeniser_class(folder: Path) -> str:
    """The one that transformers would take, if the model is of the BERT family."""
    config = _settings(folder / "config.json")
    usual = (
        "BertTokenizer"
        if config.get("model_type") in ("bert", "distilbert")
        else "RobertaTokenizer"
    )
    named = _settings(folder / "tokenizer_config.json").get("tokenizer_class")
    return str(named or config.get("tokenizer_class") or usual).removesuffix("Fast")


def _settings(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.exists() else {}


def _follow_settings(tokenizer: Tokenizer, settings: dict[str, Any]) -> None:
    """transformers takes only the list of pieces from a BERT's tokenizer.json."""
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.normalizer = normalizers.BertNormalizer(
        lowercase=settings.get("do_lower_case", True),
        strip_accents=settings.get("strip_accents"),
        handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
    )


def _is_word(text: str) -> bool:
    return text[:1].isalpha() and all(unicodedata.category(char)[0] in "LM" for char in text)
