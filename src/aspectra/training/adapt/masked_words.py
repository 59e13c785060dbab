"""Continue an encoder's masked-word pre-training on reviews, as BERT-ADA does.

BERT-ADA also predicts the next sentence. Most encoders have no head for that, and RoBERTa's
authors found no use in it, so it is left out.
"""

import hashlib
import json
import math
import random
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from aspectra.errors import InputError
from aspectra.model.folder import model_folder
from aspectra.monitor import Monitor
from aspectra.system.atomic import replacing_folder
from aspectra.text.segmenter import Segmenter
from aspectra.text.words import sentence_key
from aspectra.training.adapt.record import Adaptation
from aspectra.training.data.batches import draw_epoch, pad_ids
from aspectra.training.data.items import Item
from aspectra.training.fit.checkpoint import Checkpoint, writing
from aspectra.training.fit.encoders import ADAPTATION_RECORD, load_encoder
from aspectra.training.fit.loop import (
    for_this_process,
    make_accelerator,
    optimise,
    wants_plain_attention,
)
from aspectra.training.recipe import TrainingSettings

MASKED_SHARE = 0.15
_MAX_TOKENS = 128
_HELD_OUT_SHARE = 0.05
_MOST_HELD_OUT = 300
_FEWEST_REVIEWS = 20


class MaskedWords(nn.Module):
    """The loss of guessing 15% of the tokens: 80% of those hidden, 10% swapped, 10% as they are."""

    def __init__(self, *, model: Any, tokenizer: Any) -> None:
        super().__init__()
        self.network = model
        self._tokenizer = tokenizer
        self._chosen = torch.empty(0)
        # Scoring the whole vocabulary at every position would cost as much as a small encoder.
        model.get_output_embeddings().register_forward_pre_hook(lambda _, x: (x[0][self._chosen],))

    def corrupt(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The tokens as the encoder sees them, and which of them it must guess."""
        words = mask & ~torch.isin(ids, torch.tensor(self._tokenizer.all_special_ids))
        draw = torch.rand(ids.shape).masked_fill(~words, 2)
        chosen = words & (draw <= draw.min(dim=1, keepdim=True).values.clamp(min=MASKED_SHARE))
        fate = torch.rand(ids.shape)
        seen = torch.where(chosen & (fate < 0.8), self._tokenizer.mask_token_id, ids)
        others = torch.randint(len(self._tokenizer), ids.shape)
        return torch.where(chosen & (fate > 0.9), others, seen), chosen

    def losses(self, batch: Sequence[Item]) -> Tensor:
        ids, mask = pad_ids([item.ids for item in batch], self._tokenizer.pad_token_id or 0)
        seen, chosen = self.corrupt(ids, mask)
        device = self.network.device
        self._chosen = chosen.to(device)
        logits = self.network(input_ids=seen.to(device), attention_mask=mask.to(device)).logits
        logits = logits if logits.dim() == 2 else logits[self._chosen]
        return nn.functional.cross_entropy(logits.float(), ids[chosen].to(device), reduction="none")

    def forward(self, batch: Sequence[Item]) -> Tensor:
        losses = self.losses(batch)
        return losses.sum() / max(len(losses), 1)


def run_adaptation(
    texts: Sequence[str], folder: Path, encoder: str, settings: TrainingSettings, monitor: Monitor
) -> Adaptation:
    accelerator = make_accelerator(settings)
    monitor = for_this_process(monitor, accelerator)
    training, held_out = _split(texts)
    headless = InputError(
        f"'{encoder}' ships no masked-word head, so it cannot be adapted. Choose an encoder "
        "that has one, such as distilbert/distilbert-base-uncased."
    )
    if model_folder(encoder):
        raise headless
    pooler = _pooler_of(encoder)
    torch.manual_seed(settings.seed)
    kind = transformers.AutoModelForMaskedLM
    model, tokenizer, missing = load_encoder(encoder, tokens=_MAX_TOKENS, kind=kind)
    if missing or tokenizer.mask_token_id is None:
        raise headless
    if wants_plain_attention(accelerator):
        model.set_attn_implementation("eager")
    objective = MaskedWords(model=model, tokenizer=tokenizer).to(accelerator.device)
    segmenter = Segmenter(tokenizer.backend_tokenizer.to_str(), max_tokens=_MAX_TOKENS)
    items, checks = (_items(part, segmenter) for part in (training, held_out))
    special = set(tokenizer.all_special_ids)
    if not all(any(set(item.ids) - special for item in part) for part in (items, checks)):
        raise InputError(
            f"'{encoder}' knows too few of these reviews' words. Choose an encoder for their "
            "language."
        )

    @torch.no_grad()
    def held_out_loss() -> float:
        torch.manual_seed(0)  # the same tokens are hidden each time
        objective.eval()
        batches = draw_epoch(checks, settings.batch_size, "held out")
        return round(torch.cat([*map(objective.losses, batches)]).mean().item(), 4)

    before = held_out_loss()
    monitor.note(f"Held-out loss before adapting: {before:.3f}")
    run = ascii((encoder, settings, accelerator.num_processes, training))
    checkpoint = Checkpoint.beside(folder, hashlib.sha256(run.encode()).hexdigest())
    with writing():
        progress = optimise(
            objective,
            items,
            settings,
            accelerator=accelerator,
            checkpoint=checkpoint,
            validate=lambda: -held_out_loss(),
            describe=lambda score: f"held-out loss {-score:.3f}",
            monitor=monitor,
        )
        name, after = (
            Path(encoder).name if Path(encoder).exists() else encoder,
            -max(progress.scores),
        )
        result = Adaptation(name, len(training), len(held_out), progress.step, before, after)
        if accelerator.is_main_process:
            if pooler is not None:
                model.base_model.pooler = pooler
            _save(folder, model, tokenizer, result)
            checkpoint.path.unlink(missing_ok=True)
    monitor.note(f"Wrote {folder}. The held-out loss went from {before:.3f} to {after:.3f}.")
    accelerator.end_training()
    return result


def _pooler_of(encoder: str) -> nn.Module | None:
    """A masked-word model leaves out the pre-trained pooler, which BERT-ADA's classifier reads."""
    plain, _, missing = load_encoder(encoder, tokens=_MAX_TOKENS)
    return None if missing else getattr(plain, "pooler", None)


def _split(texts: Sequence[str]) -> tuple[list[str], list[str]]:
    """A review that is there twice must not be on both sides."""
    distinct = list({sentence_key(text): text for text in texts}.values())
    if len(distinct) < _FEWEST_REVIEWS:
        raise InputError(
            f"There are {len(distinct)} distinct reviews, and adapting takes at least "
            f"{_FEWEST_REVIEWS}. Some thousands make a difference."
        )
    random.Random(0).shuffle(distinct)
    count = min(math.ceil(len(distinct) * _HELD_OUT_SHARE), _MOST_HELD_OUT)
    return distinct[count:], distinct[:count]


def _items(texts: Sequence[str], segmenter: Segmenter) -> list[Item]:
    """A long review is read in several parts."""
    return [Item(ids, frequency=1) for text in texts for ids in segmenter.parts(text)]


def _save(folder: Path, model: Any, tokenizer: Any, result: Adaptation) -> None:
    with replacing_folder(folder) as staging:
        model.save_pretrained(staging)
        tokenizer.save_pretrained(staging)
        Path(staging, ADAPTATION_RECORD).write_text(json.dumps(asdict(result), indent=1) + "\n")
