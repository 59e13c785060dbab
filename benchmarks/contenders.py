"""The systems that speed.py times. It starts this file once for each, in that system's environment.

    python contenders.py NAME FOLDER [LABELS]

With LABELS, the system's files are fetched or made in FOLDER. Without, it has no network: it reads
lists of texts, one to a line, and answers each with the seconds that it took and the terms found.
"""

import csv
import json
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

THREADS = 2
# Takes texts, and says how many terms they hold.
System = Callable[[list[str]], int]
# A training sentence, and each of its terms' start, end and polarity.
Labelled = list[tuple[str, list[tuple[int, int, str]]]]


def aspectra(folder: Path, scheme: str, model: str | None = None) -> System:
    from aspectra import Analyzer

    analyzer = Analyzer.load(model, categories=scheme, threads=THREADS)
    return lambda texts: sum(
        len({opinion.aspect for opinion in analysis.opinions} - {None})
        for analysis in analyzer.analyze_many(texts)
    )


def file_to_file(folder: Path) -> System:
    """The time includes writing the input, and loading the model."""
    from aspectra import analyze_file

    def run(texts: list[str]) -> int:
        source, output = folder / "in.csv", folder / "out.jsonl"
        with source.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["review"], *([text] for text in texts)])
        analyze_file(source, output, categories="restaurants", threads=THREADS)
        return 0

    return run


def own_encoder(folder: Path) -> System:
    """It sees all the sentences at once, and so has the fullest batches."""
    from concurrent.futures import ThreadPoolExecutor

    import numpy

    from aspectra.analysis.scheduling import batches
    from aspectra.model.folder import load_model

    model, pool = load_model(), ThreadPoolExecutor(THREADS)

    def encode(rows: list[tuple[int, ...]]) -> None:
        model.runner.run("encoder", ids=numpy.array([*dict.fromkeys(rows)]))

    def run(texts: list[str]) -> int:
        rows = [model.segmenter.ids(text)[: model.manifest.max_tokens] for text in texts]
        places = batches([(None, ids) for ids in rows])
        list(pool.map(encode, ([rows[place] for place in batch] for batch in places)))
        return 0

    return run


def yardstick(folder: Path) -> System:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(folder / "onnx/model.onnx", options)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()

    def run(texts: list[str]) -> int:
        rows = sorted((each.ids for each in tokenizer.encode_batch(texts)), key=len)
        for start in range(0, len(rows), 32):
            batch = rows[start : start + 32]
            ids = np.array([row + [0] * (len(batch[-1]) - len(row)) for row in batch])
            session.run(
                None,
                {"input_ids": ids, "attention_mask": ids.clip(max=1), "token_type_ids": 0 * ids},
            )
        return 0

    return run


def prepare_yardstick(folder: Path, labelled: Labelled) -> None:
    from huggingface_hub import hf_hub_download

    for name in ("onnx/model.onnx", "tokenizer.json"):
        hf_hub_download("Xenova/all-MiniLM-L6-v2", name, local_dir=folder)


def setfit(folder: Path) -> System:
    from setfit import AbsaModel

    names = (str(folder / "aspect"), str(folder / "polarity"))
    model = AbsaModel.from_pretrained(*names, spacy_model="en_core_web_sm")
    return lambda texts: sum(map(len, model.predict(texts)))


def prepare_setfit(folder: Path, labelled: Labelled) -> None:
    """Only the two classifiers are fitted, so that it keeps a realistic share of its candidates."""
    from setfit import AbsaModel

    encoder = "sentence-transformers/all-MiniLM-L6-v2"
    model = AbsaModel.from_pretrained(encoder, spacy_model="en_core_web_sm")
    docs, candidates = model.aspect_extractor([text for text, _ in labelled])
    polarities = [
        next((p for start, end, p in terms if start <= doc[each].start_char < end), None)
        for doc, nouns, (_, terms) in zip(docs, candidates, labelled, strict=True)
        for each in nouns
    ]
    inputs = list(model.aspect_model.prepend_aspects(docs, candidates))
    model.aspect_model.fit(inputs, ["aspect" if p else "no aspect" for p in polarities], 1)
    model.polarity_model.fit(inputs, [p or "neutral" for p in polarities], 1)
    model.save_pretrained(folder / "aspect", folder / "polarity")


def pyabsa(folder: Path) -> System:
    import torch
    from pyabsa import AspectTermExtraction as tasks
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder)
    config = tasks.ATEPCConfigManager.get_atepc_config_english()
    polarities = ["Negative", "Neutral", "Positive"]
    settings: dict[str, Any] = {
        "model": tasks.ATEPCModelList.FAST_LCF_ATEPC,
        "model_name": "fast_lcf_atepc",
        "pretrained_bert": str(folder),
        "device": "cpu",
        "hidden_dim": 768,
        "output_dim": 3,
        "num_labels": 6,
        "label_list": ["O", "B-ASP", "I-ASP", "[CLS]", "[SEP]"],
        "sep_indices": tokenizer.sep_token_id,
        "index_to_label": dict(enumerate(polarities)),
        "label_to_index": {name: i for i, name in enumerate(polarities)},
    }
    for key, value in settings.items():
        setattr(config, key, value)
    network = config.model(AutoModel.from_pretrained(folder), config).eval()
    weights = torch.tensor(json.loads((folder / "tagger.json").read_text()))
    network.classifier.load_state_dict({"weight": weights[:, :-1], "bias": weights[:, -1]})
    extractor = tasks.AspectExtractor((network, config, tokenizer))
    predict = partial(extractor.batch_predict, save_result=False, print_result=False)
    return lambda texts: sum(len(each["aspect"]) for each in predict(texts))


def prepare_pyabsa(folder: Path, labelled: Labelled) -> None:
    """Each term costs a second pass, so the tagger's last layer is fitted to find real ones."""
    import torch
    from sklearn.linear_model import LogisticRegression
    from transformers import AutoModel, AutoTokenizer

    name = "google-bert/bert-base-uncased"
    tokenizer, encoder = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    states, tags = [], []
    for text, terms in labelled:
        tokens = tokenizer(text, return_tensors="pt")
        with torch.no_grad():
            states += encoder(**tokens).last_hidden_state[0, 1:-1].tolist()
        for at, _ in tokens.encodings[0].offsets[1:-1]:
            tags.append(next((1 + (at > start) for start, end, _ in terms if start <= at < end), 0))
    fitted = LogisticRegression(max_iter=300).fit(states, tags)
    rows = [[*row, bias] for row, bias in zip(fitted.coef_, fitted.intercept_, strict=True)]
    never = [0.0] * len(states[0]) + [-99.0]
    encoder.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    (folder / "tagger.json").write_text(json.dumps([never, *rows, never, never]))


SYSTEMS: dict[str, Callable[[Path], System]] = {
    "aspectra": partial(aspectra, scheme="restaurants"),
    "fast": partial(aspectra, scheme="restaurants", model="fast"),
    "laptop-scheme": partial(aspectra, scheme="laptops"),
    "file-to-file": file_to_file,
    "own-encoder": own_encoder,
    "yardstick": yardstick,
    "setfit": setfit,
    "pyabsa": pyabsa,
}
PREPARERS = {"yardstick": prepare_yardstick, "setfit": prepare_setfit, "pyabsa": prepare_pyabsa}


def stay_offline(event: str, arguments: tuple[Any, ...]) -> None:
    # PyABSA asks for news as it is imported, and would download a spaCy model through the shell.
    if event in ("socket.getaddrinfo", "socket.connect", "os.system"):
        raise OSError("This benchmark has no network.")


def main(name: str, place: str, labels: str | None = None) -> None:
    folder = Path(place)
    if labels and name in PREPARERS:
        PREPARERS[name](folder, json.loads(Path(labels).read_text()))
    if labels:
        return
    os.environ["HF_HUB_OFFLINE"] = "1"
    sys.addaudithook(stay_offline)
    answers, sys.stdout = sys.stdout, sys.stderr
    system = SYSTEMS[name](folder)
    for line in sys.stdin:
        texts, started = json.loads(line), time.perf_counter()
        terms = system(texts)
        seconds = time.perf_counter() - started
        print(json.dumps([seconds, terms]), file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
