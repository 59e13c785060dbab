"""What a run starts from: a plain encoder, word vectors, or an earlier model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aspectra.errors import InputError
from aspectra.model.model import Model
from aspectra.nn.baselines.lstm import LstmEncoder
from aspectra.nn.encoder import Encoder
from aspectra.text.segmenter import Segmenter
from aspectra.training.baselines.glove import read_word_vectors
from aspectra.training.data.splits import Split
from aspectra.training.fit.encoders import check_length, load_encoder, load_tokenizer, take_pieces
from aspectra.training.fit.warm_start import warm_start
from aspectra.training.recipe import Recipe

_GLOVE_SPREAD = 0.35


@dataclass(frozen=True)
class Base:
    """The encoder, and what feeds it."""

    encoder: Encoder | LstmEncoder
    tokenizer_json: str
    segmenter: Segmenter
    max_tokens: int
    pad_id: int


class Start:
    """`warm` is the model whose weights it takes, and `parent` that model if the run inherits."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._base: Base | None = None
        self.warm = warm_start(recipe.encoder)
        self.parent: Model | None = self.warm.model if self.warm and recipe.inherit else None
        self.finds_expressions = recipe.opinions.enabled
        if self.parent:
            if self.parent.manifest.pairs != recipe.terms.pairs:
                raise InputError(
                    f"{recipe.encoder} and the recipe differ in terms.pairs, so its heads cannot "
                    "be inherited. Name the recipe that it was trained with."
                )
            if recipe.opinions.enabled and not self.parent.finds_expressions:
                raise InputError(
                    f"{recipe.encoder} has no heads for opinions.enabled to inherit. "
                    "Set inherit = false, to take only its weights."
                )
            self.finds_expressions = self.parent.finds_expressions
        elif recipe.inherit:
            raise InputError(
                f"This recipe carries on from an Aspectra model, and {recipe.encoder} is not one. "
                "To start from a plain encoder, use --recipe single-pass."
            )

    def base(self, splits: Sequence[Split]) -> Base:
        """Loaded once. Only a file of word vectors needs the `splits`, for their words."""
        self._base = self._base or self._load(splits)
        return self._base

    def _load(self, splits: Sequence[Split]) -> Base:
        recipe, most = self._recipe, self._recipe.max_tokens
        if self.parent and self.finds_expressions:
            most = max(most, self.parent.manifest.max_tokens)
        transformer, file = None, Path(recipe.encoder).expanduser()
        if recipe.lstm.encoder and file.is_file():
            texts = (example.text for split in splits for example in split.training)
            vectors, tokenizer = read_word_vectors(str(file), texts, most=recipe.lstm.max_words)
        else:
            # The second half of a pair may be as long as the first.
            transformer, tokenizer = self._transformer(most * (1 + recipe.reads_pairs))
        segmenter = Segmenter(
            tokenizer, max_tokens=most, context=self.finds_expressions, language=recipe.language
        )
        pad_id = (transformer and getattr(transformer.config, "pad_token_id", None)) or 0
        if transformer:
            separator = segmenter.separator if recipe.reads_pairs else None
            encoder = Encoder(transformer=transformer, separator=separator)
            if not recipe.lstm.encoder:
                return Base(encoder, tokenizer, segmenter, most, pad_id)
            # A transformer's table is made for a layer norm, and is far smaller than GloVe's.
            vectors = encoder.word_vectors.detach()
            vectors = (vectors - vectors.mean(dim=0)) * (_GLOVE_SPREAD / vectors.std(dim=0).mean())
        lstm = LstmEncoder(
            vectors=vectors,
            width=recipe.lstm.width,
            dropout=recipe.training.dropout,
            with_words="tnet" in recipe.terms.head,
        )
        return Base(lstm, tokenizer, segmenter, most, pad_id)

    def _transformer(self, tokens: int) -> tuple[Any, str]:
        name = self._recipe.encoder
        if self.warm:
            check_length(name, self.warm.transformer, tokens)
            return self.warm.transformer, self.warm.tokenizer_json
        transformer, tokenizer, _ = load_encoder(name, tokens=tokens)
        wanted = own = tokenizer.backend_tokenizer.to_str()
        if self._recipe.tokenizer:
            wanted = load_tokenizer(self._recipe.tokenizer).backend_tokenizer.to_str()
            take_pieces(name, transformer, own, wanted)
        return transformer, wanted
