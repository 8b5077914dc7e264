"""A Hugging Face masked model, reduced to what parvec uses: pieces in, hidden states out."""

import re
import threading
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from parvec.errors import ParvecError, Span, UsageError, require
from parvec.models.masked.hub import locate
from parvec.progress import Progress

_LONGEST = 512  # pieces, even if the model takes more
_PIECES_AT_ONCE = {"cpu": 1_024}
_PIECES_ON_A_GPU = 16_384
_FIRST_POSITIONS = {"bert": 0, "roberta": 2, "xlm-roberta": 2, "camembert": 2}


class Pretrained:
    def __init__(self, tokenizer: Any, model: Any, device: Any, revision: str | None) -> None:
        import torch

        self.tokenizer = tokenizer
        self.revision = revision
        self.device = device
        self.mask: int = tokenizer.mask_token_id
        sample = tokenizer("a", return_special_tokens_mask=True)
        at = sample["special_tokens_mask"].index(0)
        self._opening = sample["input_ids"][:at]
        self._closing = sample["input_ids"][at + sample["special_tokens_mask"].count(0) :]
        self._special = set(tokenizer.all_special_ids)
        positions = getattr(model.config, "max_position_embeddings", _LONGEST + 2) - 2
        self.window = min(_LONGEST, tokenizer.model_max_length, positions) - len(
            sample["input_ids"]
        )

        # Probes need a model that takes its positions as given; these number them from 0 or 2.
        self.first_position = _FIRST_POSITIONS.get(model.config.model_type)

        # The output layer costs as much as half of the model, so it is taken off here, and applied
        # later to the wanted positions and words alone.
        layer = model.get_output_embeddings()
        self.output = layer.weight.detach().float().to(device)
        bias = layer.bias if layer.bias is not None else torch.zeros(len(self.output))
        self.bias = bias.detach().float().to(device)
        layer.register_forward_pre_hook(self._capture)
        self._captured: Any = None
        self._model = model.to(device, _precision(torch, device)).eval().requires_grad_(False)
        self._lock = threading.Lock()  # sessions share a loaded model

    def _capture(self, layer: Any, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
        self._captured = inputs[0]
        return (inputs[0][..., :0, :],)

    def pieces(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        """The pieces of a text, and where each lies in it. Nothing in it is a special token."""
        # After a space, the first word is cut like any other.
        found = self.tokenizer(
            " " + text, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        unknown = self.tokenizer.unk_token_id
        ids = [unknown if piece in self._special else piece for piece in found["input_ids"]]
        return ids, [(start - 1, end - 1) for start, end in found["offset_mapping"]]

    def states(
        self, inputs: Sequence[Sequence[int]], probes: Sequence[Sequence[Span]] = ()
    ) -> list[Any]:
        """What the output layer would be given at each piece of each input, then at its probes.

        A probe is an extra mask that stands at the position of a span's last piece. It sees all
        but that span, and nothing sees it, so any number of them share one unchanged pass.
        """
        import torch

        states: list[Any] = [None] * len(inputs)
        first = len(self._opening)
        for batch in self._batches(inputs):
            spans = [probes[i] if probes else () for i in batch]
            with self._lock:
                self._model(**self._arguments([inputs[i] for i in batch], spans))
                captured = self._captured
            if captured is None:
                raise ParvecError("parvec cannot reach the output layer of this kind of model")
            for index, some, state in zip(batch, spans, captured.float(), strict=True):
                end = first + len(inputs[index])
                states[index] = torch.cat(
                    [state[first:end], state[end + len(self._closing) :][: len(some)]]
                )
        return states

    def middle_states(self, inputs: Sequence[Sequence[int]]) -> list[Any]:
        """For each input, the states of the middle third of the layers: by layer, then by piece."""
        import torch

        depth, first = self._model.config.num_hidden_layers, len(self._opening)
        low, high = depth // 3 + 1, max(2 * depth // 3, depth // 3 + 1)
        stacks = (m for m in self._model.modules() if isinstance(m, torch.nn.ModuleList))
        states: list[Any] = [None] * len(inputs)
        with self._lock:
            layers = next((m for m in stacks if len(m) == depth), torch.nn.ModuleList())
            unused = layers[high:]
            del layers[high:]  # they would cost half as much again
            try:
                for batch in self._batches(inputs):
                    arguments = self._arguments([inputs[i] for i in batch], [()] * len(batch))
                    found = self._model.base_model(**arguments, output_hidden_states=True)
                    stacked = torch.stack(found.hidden_states[low : high + 1], dim=1).float()
                    for index, state in zip(batch, stacked, strict=True):
                        states[index] = state[:, first : first + len(inputs[index])]
            finally:
                layers.extend(unused)
        return states

    def _arguments(
        self, inputs: Sequence[Sequence[int]], spans: Sequence[Sequence[Span]]
    ) -> dict[str, Any]:
        import torch

        rows = [[*self._opening, *pieces, *self._closing] for pieces in inputs]
        width = max(len(row) + len(some) for row, some in zip(rows, spans, strict=True))
        ids = torch.full((len(rows), width), self.tokenizer.pad_token_id or 0)
        seen = torch.zeros(len(rows), width, dtype=torch.long)
        for index, (row, some) in enumerate(zip(rows, spans, strict=True)):
            ids[index, : len(row) + len(some)] = torch.tensor(row + [self.mask] * len(some))
            seen[index, : len(row)] = 1
        arguments = {"input_ids": ids, "attention_mask": seen}
        if any(spans):
            arguments |= self._probing(seen, [len(row) for row in rows], spans)
        return {name: value.to(self.device) for name, value in arguments.items()}

    def _probing(
        self, seen: Any, lengths: list[int], spans: Sequence[Sequence[Span]]
    ) -> dict[str, Any]:
        import torch

        assert self.first_position is not None
        first, width = len(self._opening), seen.shape[1]
        visible = seen.bool()[:, None, None, :].repeat(1, 1, width, 1)
        positions = torch.arange(width) * seen
        for index, (length, some) in enumerate(zip(lengths, spans, strict=True)):
            for place, (start, end) in enumerate(some, length):
                visible[index, 0, place, first + start : first + end] = False
                visible[index, 0, place, place] = True
                positions[index, place] = first + end - 1
        blocked = torch.zeros(visible.shape, dtype=self._model.dtype).masked_fill(~visible, -1e9)
        return {"attention_mask": blocked, "position_ids": positions + self.first_position}

    def _batches(self, inputs: Sequence[Sequence[int]]) -> Iterator[list[int]]:
        """Inputs of like length together, so that little of a batch is padding."""
        room = _PIECES_AT_ONCE.get(self.device.type, _PIECES_ON_A_GPU)
        batch: list[int] = []
        for index in sorted(range(len(inputs)), key=lambda i: len(inputs[i])):
            length = len(inputs[index])
            uneven = (
                batch and self.device.type == "cpu" and length > 1.15 * len(inputs[batch[0]]) + 4
            )
            if batch and (length * (len(batch) + 1) > room or uneven):
                yield batch
                batch = []
            batch.append(index)
        if batch:
            yield batch

    def whole_words(self) -> dict[int, str]:
        """The pieces that are all letters and can stand alone between spaces, with their text."""
        ids = range(min(len(self.tokenizer), len(self.output)))
        texts = (text.strip() for text in self.tokenizer.batch_decode([[piece] for piece in ids]))
        found = {
            i: t for i, t in zip(ids, texts, strict=True) if _is_word(t) and i not in self._special
        }
        again = self.tokenizer([" " + text for text in found.values()], add_special_tokens=False)
        return {i: found[i] for i, cut in zip(found, again["input_ids"], strict=True) if cut == [i]}


def _is_word(text: str) -> bool:
    return text[:1].isalpha() and all(unicodedata.category(char)[0] in "LM" for char in text)


def _precision(torch: Any, device: Any) -> Any:
    """bfloat16 where the hardware has it; emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        cpuinfo = Path("/proc/cpuinfo")
        flags = cpuinfo.read_text() if device.type == "cpu" and cpuinfo.exists() else ""
        native = re.search(r"\b(avx512_bf16|amx_bf16|bf16)\b", flags) is not None
    return torch.bfloat16 if native else torch.float32


def _device(torch: Any, name: str | None) -> Any:
    if name in (None, "auto"):
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, NotImplementedError, ImportError) as error:
        reason = str(error).partition("\n")[0][:150]
        raise UsageError(
            f'cannot use the device "{name}" ({reason})', "try --device cpu"
        ) from error
    return torch.device(name)


@lru_cache(maxsize=1)
def load_pretrained(name: str, revision: str | None, device: str | None) -> Pretrained:
    """The model of that name or folder, at `revision` if given. Its own code is never run."""
    with Progress(f"Loading {name}"):
        torch = require("torch", "neural", "a masked language model")
        transformers = require("transformers", "neural", "a masked language model")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        place = _device(torch, device)
        folder, found = locate(name, revision)
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                folder, trust_remote_code=False, split_special_tokens=True
            )
            model, report = transformers.AutoModelForMaskedLM.from_pretrained(
                folder, trust_remote_code=False, weights_only=True, output_loading_info=True
            )
        except Exception as error:  # each part of a model fails in its own way
            reason = str(error).strip().partition("\n")[0][:200]
            raise ParvecError(
                f"cannot load {name} as a masked language model ({reason})",
                "try --lm FacebookAI/roberta-base; models that need their own code are refused",
            ) from error
        if tokenizer.mask_token_id is None or report["missing_keys"]:
            raise ParvecError(f"{name} has no trained head that predicts a masked word")
        return Pretrained(tokenizer, model, place, found)
