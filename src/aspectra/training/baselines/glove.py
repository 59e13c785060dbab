"""Read GloVe or word2vec text, and make a tokenizer for its words."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from torch import Tensor

from aspectra.arrays import Floats
from aspectra.errors import InputError
from aspectra.tables.lines import read_lines
from aspectra.tables.source import Source, open_source

_MARKERS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]")
_HEADER = re.compile(r"\d+ \d+")


def read_word_vectors(file: str, texts: Iterable[str], *, most: int) -> tuple[Tensor, str]:
    """The vectors and the tokenizer, for the file's first `most` words and those of `texts`.

    As in TNet, a word of `texts` that the file lacks gets a random vector.
    """
    splitter = pre_tokenizers.BertPreTokenizer()
    used = {word for text in texts for word, _ in splitter.pre_tokenize_str(text)}
    wanted = used | set(map(str.lower, used))
    with open_source(file) as source:
        found = dict(_entries(source, wanted, most))
    if not found:
        raise InputError(f"{file} has no word vectors.")
    uncased = all(word == word.lower() for word in found)
    words = [
        *dict.fromkeys([*_MARKERS, *found, *sorted(map(str.lower, used) if uncased else used)])
    ]
    vectors = torch.empty(len(words), len(next(iter(found.values())))).uniform_(-0.25, 0.25)
    for row, word in enumerate(words):
        if word in found:
            vectors[row] = torch.from_numpy(found[word])
    vectors[0] = 0

    tokenizer = Tokenizer(models.WordLevel({word: row for row, word in enumerate(words)}, "[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=uncased, strip_accents=False)
    tokenizer.pre_tokenizer = splitter
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    return vectors, tokenizer.to_str()


def _entries(source: Source, wanted: set[str], most: int) -> Iterator[tuple[str, Floats]]:
    size = 0
    for number, line in enumerate(map(str.rstrip, read_lines(source)), 1):
        if not line or (number == 1 and _HEADER.fullmatch(line)):
            continue
        size = size or line.count(" ")
        if number <= most or line.partition(" ")[0] in wanted:
            # A few of GloVe's words have spaces in them.
            word, *numbers = line.rsplit(" ", size)
            try:
                vector = np.array(numbers, dtype=np.float32)
            except ValueError:
                vector = np.array([np.nan], dtype=np.float32)
            if not 0 < len(vector) == size or not np.isfinite(vector).all():
                raise InputError(
                    f"{source.name}, line {number:,}, is not a word and its {size or ''} numbers. "
                    "Word vectors must be text, as GloVe's are; word2vec's binary is not read."
                )
            yield word, vector
