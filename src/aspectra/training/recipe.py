"""A recipe: a TOML file that picks and configures the parts of a model and its training."""

import tomllib
from importlib import resources
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, ValidationError, model_validator

from aspectra.errors import InputError, did_you_mean
from aspectra.graph.linking.web import LinkerName
from aspectra.model.manifest import Settings, describe_problems
from aspectra.system.paths import StrPath
from aspectra.tables.source import open_source


class TermSettings(Settings):
    enabled: bool = True
    head: Literal["linear", "tnet", "tnet-att", "sdgcn"] = "linear"
    pairs: bool = False
    tagger_weight: float = Field(default=0.5, ge=0)
    polarity_weight: float = Field(default=1.0, ge=0)
    match_weight: float = Field(default=0.3, ge=0)
    expression_weight: float = Field(default=0.15, ge=0)


class CategorySettings(Settings):
    enabled: bool = True
    head: Literal[
        "hier-gcn", "hier-bert", "hier-transformer", "cartesian", "add-one-dim", "pipeline"
    ] = "hier-gcn"
    graphs: Literal["both", "category", "sentiment"] = "both"
    queries: Literal["descriptions", "free"] = "descriptions"
    width: PositiveInt | Literal["encoder"] = 128
    layers: int = Field(default=2, ge=1)
    residual: bool = True
    identity_graph_share: float = Field(default=0.15, ge=0, le=1)
    weight: float = Field(default=0.5, ge=0)
    tune_threshold: bool = True
    topic_share: float = Field(default=0.0, ge=0, le=1)


class OpinionSettings(Settings):
    enabled: bool = False
    space: str = "sentence-transformers/all-MiniLM-L6-v2"
    width: PositiveInt = 256
    topics: str | None = None
    themes: tuple[str, ...] = ()
    expression_weight: float = Field(default=0.6, ge=0)
    link_weight: float = Field(default=0.7, ge=0)
    polarity_weight: float = Field(default=1.0, ge=0)
    request_weight: float = Field(default=1.0, ge=0)
    topic_weight: float = Field(default=0.4, ge=0)
    category_weight: float = Field(default=0.5, ge=0)
    codebook_weight: float = Field(default=0.8, ge=0)
    phrase_weight: float = Field(default=6.0, ge=0)
    phrase_share: float = Field(default=0.25, gt=0, le=1)
    unseen: tuple[str, ...] = ()
    unseen_descriptions: str | None = None


class UnlabelledSettings(Settings):
    reviews: str
    schemes: tuple[str, ...] = ()
    most: PositiveInt | None = None


class DistilSettings(Settings):
    teacher: str | None = None
    retain: bool = False
    weight: float = Field(default=1.0, ge=0)
    layers: PositiveInt | None = None
    units: PositiveInt | None = None
    states_weight: float = Field(default=1.0, ge=0)
    imitation: float = Field(default=0.0, ge=0, lt=1)
    per_epoch: PositiveInt | None = None
    unlabelled: tuple[UnlabelledSettings, ...] = ()


class LstmSettings(Settings):
    encoder: bool = False
    width: PositiveInt = 50
    max_words: PositiveInt = 50_000


class TNetSettings(Settings):
    transform: Literal["LF", "AS"] = "LF"
    rounds: PositiveInt = 5
    attention_weight: float = Field(default=0.1, ge=0)


class GraphSettings(Settings):
    required: bool = False
    folder: str | None = None
    linker: LinkerName = "offline"
    reviews: tuple[str, ...] = ()
    max_entities: PositiveInt = 100_000
    joint: bool = True
    loss_weight: float = Field(default=1.0, ge=0)
    unlinked_share: float = Field(default=0.1, ge=0, le=1)
    conditioned: bool = False
    gate: Literal["senses", "triplets", "off"] = "senses"
    gate_links: PositiveInt = 10_000
    shuffle: bool = False


class ExplainSettings(Settings):
    enabled: bool = False
    texts: PositiveInt = 2500
    deletions: PositiveInt = 10
    steps: PositiveInt = 600


class TrainingSettings(Settings):
    epochs: int = Field(default=8, ge=1)
    min_steps: int = Field(default=0, ge=0)
    batch_size: int = Field(default=16, ge=1)
    rate: float = Field(default=1e-4, ge=0)
    head_rate: float = Field(default=1e-3, gt=0)
    warmup: float = Field(default=0.1, ge=0, le=1)
    weight_decay: float = Field(default=0.01, ge=0)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    freeze_word_embeddings: bool = True
    frozen_layers: int = Field(default=0, ge=0)
    choose_epoch: bool = True
    precision: Literal["auto", "no", "bf16", "fp16"] = "auto"
    seed: int = Field(default=0, ge=0, lt=2**31)


class DataSettings(Settings):
    validation_share: float = Field(default=0.1, gt=0, lt=1)
    keep_opinion_free: bool = True
    exclude: tuple[str, ...] = ()


class CorpusSettings(Settings):
    labels: str
    labelled_by: str = "not stated"
    licence: str = "not stated"
    schemes: tuple[str, ...] | None = None
    per_epoch: int | None = Field(default=None, ge=1)
    validation: str | None = None
    max_validation: int | None = Field(default=None, ge=0)
    tagger_weight: float = Field(default=1.0, ge=0)
    category_weight: float = Field(default=1.0, ge=0)
    own_tagger: bool = False
    own_queries: bool = False
    own_expressions: bool = False
    expressions: tuple[str, ...] = ()
    refile: dict[str, str] = Field(default_factory=dict)
    composed: int = Field(default=0, ge=0)


class ExportSettings(Settings):
    int8: bool = True
    unseen: str | None = None


class Recipe(Settings):
    encoder: str = "intfloat/e5-small-v2"
    origin: str | None = None
    tokenizer: str | None = None
    adapted: bool = False
    inherit: bool = False
    language: str | None = None
    max_tokens: int = Field(default=96, ge=8)
    terms: TermSettings = TermSettings()
    categories: CategorySettings = CategorySettings()
    opinions: OpinionSettings = OpinionSettings()
    distil: DistilSettings = DistilSettings()
    lstm: LstmSettings = LstmSettings()
    tnet: TNetSettings = TNetSettings()
    graph: GraphSettings = GraphSettings()
    explain: ExplainSettings = ExplainSettings()
    training: TrainingSettings = TrainingSettings()
    data: DataSettings = DataSettings()
    export: ExportSettings = ExportSettings()
    corpora: tuple[CorpusSettings, ...] = ()

    @property
    def is_baseline(self) -> bool:
        """Whether it has one of the parts that exist only for the papers' comparisons."""
        heads = (self.terms.head, self.categories.head)
        return self.lstm.encoder or heads != ("linear", "hier-gcn")

    @property
    def reads_pairs(self) -> bool:
        return self.terms.pairs or self.categories.head == "pipeline"

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        terms, categories = self.terms, self.categories
        terms_alone = terms.enabled and not categories.enabled
        paper_sized = categories.queries == "free" and categories.width == "encoder"
        taught = bool(self.distil.teacher) or self.distil.retain
        rules = {
            "terms.pairs needs terms enabled and categories.enabled = false": (
                not terms.pairs or terms_alone
            ),
            "this terms.head needs categories.enabled = false, and no pairs": (
                terms.head == "linear" or (terms_alone and not terms.pairs)
            ),
            'this categories.head needs terms off, queries = "free" and width = "encoder"': (
                categories.head == "hier-gcn" or (paper_sized and not terms.enabled)
            ),
            "opinions.enabled needs terms, and no baseline, pairs or graph.conditioned": (
                not self.opinions.enabled
                or (
                    terms.enabled
                    and not (self.is_baseline or terms.pairs or self.graph.conditioned)
                )
            ),
            "distil.teacher and distil.retain need opinions.enabled": (
                self.opinions.enabled or not taught
            ),
            "distil.unlabelled needs distil.teacher or distil.retain": (
                taught or not self.distil.unlabelled
            ),
            "distil.layers needs distil.teacher": (
                bool(self.distil.teacher) or not self.distil.layers
            ),
            "distil.units and distil.imitation need distil.layers": (
                bool(self.distil.layers) or not (self.distil.units or self.distil.imitation)
            ),
            "TNet needs lstm.encoder = true": self.lstm.encoder or "tnet" not in terms.head,
            "tnet-att takes no graph": terms.head != "tnet-att" or self.graph.folder is None,
            "a baseline can neither inherit nor have explainers": (
                not self.is_baseline or not (self.inherit or self.explain.enabled)
            ),
            "shuffled vectors have no explanation; switch graph.shuffle off": (
                not (self.graph.shuffle and self.explain.enabled)
            ),
        }
        if broken := [rule for rule in rules if not rules[rule]]:
            raise ValueError("; ".join(broken))
        return self


def packaged(folder: str) -> dict[str, str]:
    """The TOML files that ship in one of this package's folders: name to content."""
    files = resources.files(__package__).joinpath(folder).iterdir()
    return {
        file.name.removesuffix(".toml"): file.read_text("utf-8")
        for file in sorted(files, key=lambda file: file.name)
        if file.name.endswith(".toml")
    }


def load_recipe(name: StrPath, changes: dict[str, Any] | None = None) -> Recipe:
    """A packaged recipe or a TOML file, with `changes` such as {"training.seed": 1} applied."""
    try:
        settings = Recipe.model_validate(_read(name)).model_dump()
        for key, value in (changes or {}).items():
            section, _, setting = key.rpartition(".")
            (settings[section] if section else settings)[setting] = value
        return Recipe.model_validate(settings)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The recipe {name} is not valid TOML: {error}.") from None
    except ValidationError as error:
        raise InputError(
            f"The recipe {name} has a mistake. {describe_problems(error)}. "
            "The keys are listed in docs/training.md."
        ) from None


def _read(name: StrPath) -> dict[str, Any]:
    """A recipe's own keys, over those of the packaged recipe that it `extends`."""
    known = packaged("recipes")
    if str(name) in known:
        content = known[str(name)]
    elif Path(name).is_file():
        with open_source(name) as source, source.text() as stream:
            content = stream.read()
    else:
        raise InputError(
            f"'{name}' is neither a recipe nor a file.{did_you_mean(str(name), known)} "
            f"The recipes are: {', '.join(known)}."
        )
    own = tomllib.loads(content)
    if (parent := own.pop("extends", None)) is None:
        return own
    if str(parent) not in known:
        raise InputError(f"The recipe {name} extends '{parent}', not one of {', '.join(known)}.")
    base = _read(parent)
    sections = [k for k in own if isinstance(own[k], dict) and isinstance(base.get(k), dict)]
    return base | own | {key: base[key] | own[key] for key in sections}
