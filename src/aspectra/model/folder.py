"""Read and write a model folder. docs/model-folder.md describes the format."""

import io
import json
import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from aspectra.arrays import Floats, Int8Rows
from aspectra.errors import AspectraError, ModelError, did_you_mean
from aspectra.graph.linking.web import open_service
from aspectra.model.entity_table import pack_entities, unpack_entities
from aspectra.model.hub import download_model, hub_id
from aspectra.model.manifest import FORMAT, MANIFEST, Manifest, describe_problems
from aspectra.model.model import SIGNATURES, Model, Scheme
from aspectra.model.onnx import OnnxRunner
from aspectra.system.atomic import replacing_folder
from aspectra.system.checksums import sha256
from aspectra.system.paths import StrPath
from aspectra.text.segmenter import Segmenter

BUNDLED = Path(__file__).parent.parent / "bundled"
# The models in the package. A folder of one of these names in the working directory wins.
NAMED = {"bundled": BUNDLED, "fast": BUNDLED / "fast"}
TOKENIZER = "tokenizer.json"
_SCHEMES = "schemes.npz"
_SCHEME_ARRAYS = ("queries", "adjacency", "places")
_ENTITIES = "entities.npz"
_TOPICS = "topics.npz"
_CARD = "README.md"


def model_folder(name: StrPath) -> Path | None:
    """The folder, if `name` is one of `NAMED` or a model's."""
    folder = Path(name).expanduser()
    if isinstance(name, str) and name in NAMED and not folder.is_dir():
        return NAMED[name]
    return folder if os.path.isfile(folder / MANIFEST) else None


def is_default(model: Model) -> bool:
    return model.name.startswith(f"{BUNDLED.name}@")


def locate_model(location: StrPath | None) -> tuple[Path, str]:
    """A model's folder, fetched if `location` is a Hugging Face id, and its name."""
    if location is not None and (identifier := hub_id(location)):
        return download_model(identifier), identifier.partition("@")[0]
    folder = BUNDLED if location is None else model_folder(location) or Path(location).expanduser()
    return folder, folder.resolve().name


def load_model(
    location: StrPath | None = None, *, linker: str = "offline", device: str = "cpu"
) -> Model:
    """Open a model, by default the bundled one, checking every file against its checksum."""
    folder, title = locate_model(location)
    packaged = folder in NAMED.values()
    remedy = "Install Aspectra again." if packaged else "Copy the folder again, or retrain."

    def damaged(cause: str) -> ModelError:
        return ModelError(f"The model in {folder} is damaged: {cause}. {remedy}")

    def read(name: str) -> bytes:
        try:
            return (folder / name).read_bytes()
        except OSError as error:
            raise damaged(f"cannot read {name} ({error.strerror})") from None

    def checked(name: str) -> bytes:
        content = read(name)
        if sha256(content) != manifest.checksums.get(name):
            raise damaged(f"{name} does not match its checksum")
        return content

    if not os.path.isdir(folder):
        hint = did_you_mean(str(folder), NAMED)
        raise ModelError(f"There is no model folder {folder}. Check the path.{hint}")
    if not os.path.exists(folder / MANIFEST):
        raise ModelError(
            f"{folder} has no {MANIFEST}, so it is not a model folder, or not all of one. "
            "Name a folder that `aspectra train` wrote."
        )
    described = read(MANIFEST)
    try:
        manifest = _parse_manifest(described, folder)
    except ValidationError as error:
        raise damaged(f"{MANIFEST} is wrong ({describe_problems(error)})") from None
    except (ValueError, RecursionError) as error:
        raise damaged(f"{MANIFEST} cannot be read ({error})") from None

    try:
        # Checking the encoder takes as long as opening all the rest, and needs no interpreter.
        with ThreadPoolExecutor(1) as pool:
            graphs = pool.submit(lambda: {g: checked(f"{g}.onnx") for g in manifest.graphs})
            segmenter = Segmenter(
                checked(TOKENIZER).decode(),
                max_tokens=manifest.max_tokens,
                context=manifest.opinions is not None,
                language=manifest.language.name,
            )
            schemes = _unpack_schemes(manifest, checked(_SCHEMES))
            topics = _unpack_topics(checked(_TOPICS)) if manifest.topics else None
            info = manifest.entities
            entities = unpack_entities(checked(_ENTITIES), info.gate) if info else None
        runner = OnnxRunner(graphs.result(), device)
        batches = runner.takes_batches
    except AspectraError:
        raise
    except Exception as error:  # ONNX Runtime and tokenizers raise plain exceptions
        raise damaged(f"it does not load ({error})") from None
    name = f"{title}@{sha256(described)[:6]}"
    if service := open_service(linker):
        if entities is None:
            raise ModelError(
                f"The model {name} has no entities, so it has no use for {service.name}. "
                "Train one with --graph."
            )
        entities = replace(entities, service=service)
    return Model(name, manifest, segmenter, runner, schemes, entities, batches, topics)


def save_model(
    folder: Path, model: Model, *, graphs: Mapping[str, bytes], tokenizer_json: str, card: str
) -> None:
    """Write a model. An older one in the folder is replaced only once all is on the disk."""
    arrays = {
        f"{name}.{part}": array
        for name, scheme in model.schemes.items()
        for part in _SCHEME_ARRAYS
        if (array := getattr(scheme, part)) is not None
    }
    files = {f"{name}.onnx": content for name, content in graphs.items()}
    files |= {TOKENIZER: tokenizer_json.encode(), _SCHEMES: _packed(arrays)}
    if model.topics is not None:
        rows = Int8Rows.of(model.topics[:, :-1])
        files[_TOPICS] = _packed(rows._asdict() | {"bias": model.topics[:, -1]})
    if model.entities:
        files[_ENTITIES] = pack_entities(model.entities)
    checksums = {name: sha256(content) for name, content in files.items()}
    version = 2 if model.finds_expressions else 1
    manifest = model.manifest.model_copy(update={"checksums": checksums, "format": version})
    described = manifest.model_dump_json(indent=1, exclude_none=True)
    files |= {_CARD: card.encode(), MANIFEST: described.encode() + b"\n"}

    with replacing_folder(folder, list(files)) as staging:
        for name, content in files.items():
            (staging / name).write_bytes(content)
    for unused in {_ENTITIES, _TOPICS, *(f"{name}.onnx" for name in SIGNATURES)} - files.keys():
        (folder / unused).unlink(missing_ok=True)


def _parse_manifest(content: bytes, folder: Path) -> Manifest:
    data = json.loads(content)
    version = data.get("format") if isinstance(data, dict) else None
    if not isinstance(version, int) or version < 1:
        raise ValueError("it states no format version")
    if version > FORMAT:
        raise ModelError(
            f"The model in {folder} has format {version}, which is newer than this Aspectra "
            f"reads ({FORMAT}). Upgrade Aspectra."
        )
    manifest = Manifest.model_validate(data)
    needed = {"encoder", "categories"} if manifest.schemes else {"encoder"}
    if manifest.opinions:
        needed = {"encoder", "tagger", "polarity", "expression_tagger", "opinion", "phrase"}
    if manifest.entities and manifest.entities.gate:
        needed.add("probe")
    if not needed <= set(manifest.graphs) <= SIGNATURES.keys():
        raise ValueError("it lists the wrong graphs")
    return manifest


def _unpack_schemes(manifest: Manifest, content: bytes) -> dict[str, Scheme]:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        schemes = {
            info.name: Scheme(info, *(arrays.get(f"{info.name}.{p}") for p in _SCHEME_ARRAYS))
            for info in manifest.schemes
        }
    for name, scheme in schemes.items():
        rows = scheme.places if manifest.opinions else scheme.queries
        if rows is None or len(rows) != len(scheme.info.categories):
            raise ValueError(f"the scheme {name} lists other categories than it was trained on")
    return schemes


def _unpack_topics(content: bytes) -> Floats:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        rows = Int8Rows(arrays["values"], arrays["scale"]).rows()
        return np.column_stack([rows, arrays["bias"]])


def _packed(arrays: Mapping[str, Any]) -> bytes:
    content = io.BytesIO()
    np.savez_compressed(content, allow_pickle=False, **arrays)
    return content.getvalue()
