"""Everything that a run starts from: the encoder, the data as items, and a fresh network."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers

from aspectra.errors import InputError
from aspectra.monitor import Monitor
from aspectra.nn.cooccurrence import count_adjacency
from aspectra.nn.network import Architecture, Network
from aspectra.text.passages import Segmenter
from aspectra.training.batches import pad_ids
from aspectra.training.recipe import Recipe
from aspectra.training.schemes import SchemeDefinition
from aspectra.training.splits import Split, split_corpora
from aspectra.training.targets import Aligner, Item


@dataclass(frozen=True)
class Setup:
    recipe: Recipe
    splits: list[Split]
    schemes: list[SchemeDefinition]
    items: list[Item]
    network: Network
    tokenizer_json: str
    segmenter: Segmenter
    pad_id: int

    def read_descriptions(self) -> None:
        described = [c.description for scheme in self.schemes for c in scheme.info.categories]
        if described:
            device = next(self.network.parameters()).device
            ids, mask = pad_ids([self.segmenter.ids(text) for text in described], self.pad_id)
            self.network.read_descriptions(ids.to(device), mask.to(device))

    def fingerprint(self, processes: int) -> str:
        """Equal for two runs only if one can carry on from the other's checkpoint."""
        settings = self.recipe.model_dump_json(exclude={"export", "language"})
        digest = hashlib.sha256(f"{processes}{settings}".encode())
        for split in self.splits:
            digest.update(ascii([(s.info.categories, s.covers) for s in split.schemes]).encode())
            for example in (*split.training, *split.validation):
                labels = (example.opinions, sorted(example.layers), example.unrated)
                digest.update(ascii((example.text, labels)).encode())
        return digest.hexdigest()


def set_up(recipe: Recipe, monitor: Monitor) -> Setup:
    splits = split_corpora(recipe)
    torch.manual_seed(recipe.training.seed)
    transformer, tokenizer = _load_encoder(recipe)
    tokenizer_json = tokenizer.backend_tokenizer.to_str()
    segmenter = Segmenter(tokenizer_json, max_tokens=recipe.max_tokens)
    by_name = {scheme.info.name: scheme for split in splits for scheme in split.schemes}
    schemes = [by_name[name] for name in sorted(by_name)]

    aligner = Aligner(segmenter, schemes)
    for split in splits:
        aligner.add(split, terms=recipe.terms.enabled)
        monitor.note(
            f"{split.corpus.name}: {len(split.training):,} texts to train on, "
            f"{len(split.validation):,} to validate on, {split.excluded:,} removed as test data."
        )
    for reason, count in (+aligner.skipped).items():
        monitor.warn(f"Labels not used, on {count:,} {reason}.")
    items = aligner.items
    if not items:
        raise InputError(
            "The recipe's heads have nothing to learn from these labels. One that has terms "
            "switched off, such as hier-gcn, needs categories."
        )
    network = Network(
        transformer=transformer,
        architecture=_architecture(recipe, items, schemes),
        adjacency=[_adjacency(items, i, len(scheme.names)) for i, scheme in enumerate(schemes)],
    )
    if recipe.training.freeze_word_embeddings:
        transformer.get_input_embeddings().requires_grad_(False)
    pad_id = tokenizer.pad_token_id or 0
    return Setup(recipe, splits, schemes, items, network, tokenizer_json, segmenter, pad_id)


def _load_encoder(recipe: Recipe) -> tuple[Any, Any]:
    name = recipe.encoder
    if not Path(name).is_dir() and (name.startswith((".", "/", "~")) or name.count("/") > 1):
        raise InputError(f"There is no encoder folder {name}. Check the path.")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        transformer = transformers.AutoModel.from_pretrained(
            name, use_safetensors=True, dtype=torch.float32
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot load the encoder '{name}'. It must be a Hugging Face id or a folder, with "
            f"safetensors weights. transformers says: {str(error).splitlines()[0]}"
        ) from None
    if not hasattr(tokenizer, "backend_tokenizer") or transformer.config.is_encoder_decoder:
        raise InputError(f"'{name}' is not an encoder with a tokenizer.json. Choose another.")
    limit = min(
        tokenizer.model_max_length,
        getattr(transformer.config, "max_position_embeddings", recipe.max_tokens),
    )
    if recipe.max_tokens > limit:
        raise InputError(f"'{name}' reads at most {limit} tokens. Lower the recipe's max_tokens.")
    return transformer, tokenizer


def _architecture(
    recipe: Recipe, items: Sequence[Item], schemes: Sequence[SchemeDefinition]
) -> Architecture:
    settings = recipe.categories
    taught = {
        "encoder": True,
        "tagger": any(item.tags for item in items),
        "polarity": any(item.polarities for item in items),
        "match": any(item.matches for item in items),
        "categories": bool(schemes),
        "describer": bool(schemes) and settings.queries == "descriptions",
    }
    taught["tagger"] &= taught["polarity"]
    return Architecture(
        graphs=tuple(name for name in taught if taught[name]),
        queries=settings.queries,
        width=None if settings.width == "encoder" else settings.width,
        layers=settings.layers,
        residual=settings.residual,
        dropout=recipe.training.dropout,
    )


def _adjacency(items: Sequence[Item], scheme: int, size: int) -> torch.Tensor:
    targets = [target for item in items for index, target, _ in item.categories if index == scheme]
    return count_adjacency(torch.stack(targets) if targets else torch.zeros(1, size, 3))
