"""Open a Hugging Face encoder, with an error that says what is wrong with one that will not do."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer

from aspectra.errors import InputError

# What `aspectra adapt` leaves in its folder.
ADAPTATION_RECORD = "adaptation.json"
_MOST_UNKNOWN = 0.01


def is_adapted(name: str) -> bool:
    return (Path(name).expanduser() / ADAPTATION_RECORD).is_file()


def load_encoder(name: str, *, tokens: int, kind: Any = None) -> tuple[Any, Any, set[str]]:
    """The model as `kind`, its tokenizer, and the weights that its files did not have."""
    tokenizer = load_tokenizer(name)
    with _loading(name) as source:
        model, report = (kind or transformers.AutoModel).from_pretrained(
            source, use_safetensors=True, dtype=torch.float32, output_loading_info=True
        )
    if not hasattr(tokenizer, "backend_tokenizer") or model.config.is_encoder_decoder:
        raise InputError(f"'{name}' is not an encoder with a tokenizer.json. Choose another.")
    check_length(name, model, tokens, tokenizer.model_max_length)
    return model, tokenizer, set(report["missing_keys"])


def load_tokenizer(name: str) -> Any:
    with _loading(name) as source:
        return transformers.AutoTokenizer.from_pretrained(source)


@contextmanager
def _loading(name: str) -> Iterator[str]:
    if Path(name).expanduser().is_dir():
        name = str(Path(name).expanduser())
    elif name.startswith((".", "/", "~")) or name.count("/") > 1:
        raise InputError(f"There is no encoder folder {name}. Check the path.")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield name
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot load the encoder '{name}'. It must be a Hugging Face id or a folder, with "
            f"safetensors weights. transformers says: {str(error).splitlines()[0]}"
        ) from None


def take_pieces(name: str, model: Any, own: str, wanted: str) -> None:
    """Reorder a model's word vectors, so that it reads the ids of the `wanted` tokenizer.

    MPNet, for one, has BERT's word pieces under other numbers and with other markers.
    """
    ours, theirs = Tokenizer.from_str(own), Tokenizer.from_str(wanted)
    known, pieces = ours.get_vocab(), theirs.get_vocab()
    rows = {number: known.get(piece) for piece, number in pieces.items()}
    for tokenizer in (ours, theirs):
        tokenizer.no_padding()
    rows |= dict(zip(theirs.encode("").ids, ours.encode("").ids, strict=False))
    if sum(row is None for row in rows.values()) > _MOST_UNKNOWN * len(rows):
        raise InputError(
            f"'{name}' cuts words into other pieces than this run's tokenizer does. "
            "Choose one with the same vocabulary."
        )
    table = model.get_input_embeddings()
    order = [rows.get(number) or 0 for number in range(max(rows) + 1)]
    table.weight.data = table.weight.data[order]
    table.num_embeddings = model.config.vocab_size = len(order)


def build_encoder(settings: Any) -> Any:
    """An untrained transformer, from the settings that a manifest holds."""
    model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(**settings))
    model.pooler = None
    return model


def check_length(name: str, model: Any, tokens: int, stated: int | None = None) -> None:
    limit = min(stated or tokens, getattr(model.config, "max_position_embeddings", tokens))
    if tokens > limit:
        raise InputError(
            f"'{name}' reads at most {limit} tokens, and these settings need {tokens}. "
            "Lower max_tokens."
        )
