"""Open a Hugging Face encoder, with an error that says what is wrong with one that will not do."""

from pathlib import Path
from typing import Any

import torch
import transformers

from aspectra.errors import InputError

# What `aspectra adapt` leaves in its folder.
ADAPTATION_RECORD = "adaptation.json"


def is_adapted(name: str) -> bool:
    return (Path(name).expanduser() / ADAPTATION_RECORD).is_file()


def load_encoder(name: str, *, tokens: int, kind: Any = None) -> tuple[Any, Any, set[str]]:
    """The model as `kind`, its tokenizer, and the weights that its files did not have."""
    if Path(name).expanduser().is_dir():
        name = str(Path(name).expanduser())
    elif name.startswith((".", "/", "~")) or name.count("/") > 1:
        raise InputError(f"There is no encoder folder {name}. Check the path.")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        model, report = (kind or transformers.AutoModel).from_pretrained(
            name, use_safetensors=True, dtype=torch.float32, output_loading_info=True
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot load the encoder '{name}'. It must be a Hugging Face id or a folder, with "
            f"safetensors weights. transformers says: {str(error).splitlines()[0]}"
        ) from None
    if not hasattr(tokenizer, "backend_tokenizer") or model.config.is_encoder_decoder:
        raise InputError(f"'{name}' is not an encoder with a tokenizer.json. Choose another.")
    check_length(name, model, tokens, tokenizer.model_max_length)
    return model, tokenizer, set(report["missing_keys"])


def check_length(name: str, model: Any, tokens: int, stated: int | None = None) -> None:
    limit = min(stated or tokens, getattr(model.config, "max_position_embeddings", tokens))
    if tokens > limit:
        raise InputError(
            f"'{name}' reads at most {limit} tokens, and these settings need {tokens}. "
            "Lower max_tokens."
        )
