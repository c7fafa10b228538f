"""Turns a model's published files into a folder that loads quickly. It is done once for each model."""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from passdown.files import replacing, write_atomically
from passdown.models import deberta, graph, hub, unigram
from passdown.models.cache import JUDGE_ADAPTER, VECTORS, Card, Source, describe_files, read_card
from passdown.models.errors import NoModel
from passdown.models.pins import PINS
from passdown.models.tokenizer import slim
from passdown.record import Json

_MAX_TOKENS = 512  # Text beyond this is found by its keywords alone.


def prepare(source: Source, *, progress: bool = False) -> Card:
    """Download and convert a model unless that has been done. A crash leaves nothing that passes for done."""
    target = source.prepared()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if card := read_card(target):
                return card
            if source.hub and not source.hub.startswith(("http://", "https://")):
                raise NoModel("model_hub must look like https://mirror.example.com; mend it in config.toml")
            if source.folder:
                return _convert(source, source.folder, target)
            files = hub.fetch(source, progress=progress)
            try:
                return _convert(source, files, target)
            except _Unreadable:
                return _convert(source, hub.fetch(source, progress=progress, afresh=True), target)
    except _Unreadable as error:
        remedy = hub.ANOTHER_HUB if source.is_built_in else f"choose another {source.role}"
        raise NoModel(f"the files of {source.name} cannot be read ({error}); {remedy}") from None
    except OSError as error:
        raise NoModel(
            f"{source.name} could not be saved in {target.parent} ({error.strerror}); "
            "make room there, or set XDG_CACHE_HOME to another folder"
        ) from None


class _Unreadable(Exception):
    """A published file is damaged, or is not what its name says."""


def _require_pinned(source: Source, files: Path) -> None:
    for name, expected in PINS[source.name].sha256.items():
        with (files / name).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != expected:
                raise _Unreadable(f"{name} is not the file that passdown expects")


def _convert(source: Source, files: Path, target: Path) -> Card:
    if source.is_built_in:
        _require_pinned(source, files)
    config = _settings(files / "config.json")
    if source.role == "judge":
        return _convert_judge(config, files, target)
    own_graph = config.get("model_type") in graph.ARCHITECTURES and (files / hub.SAFETENSORS).is_file()
    choices = (hub.SAFETENSORS,) if own_graph else hub.ONNX
    weights = next((files / name for name in choices if (files / name).is_file()), None)
    if not weights or not (files / "tokenizer.json").is_file():
        raise NoModel(
            f"{source.name} is not a model that passdown can run; it needs tokenizer.json, and model.onnx "
            f"or the safetensors of one of: {', '.join(graph.ARCHITECTURES)}"
        )
    head = _head(source, files)
    max_tokens = min(
        _MAX_TOKENS,
        config.get("max_position_embeddings", _MAX_TOKENS),
        _settings(files / "sentence_bert_config.json").get("max_seq_length") or _MAX_TOKENS,
    )
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    write_atomically(target / "tokenizer.json", slim(_settings(files / "tokenizer.json")))
    if own_graph:
        _build(config, weights, head, max_tokens, target)
    else:
        write_atomically(target / "model.onnx", weights.read_bytes())
    prompts = _settings(files / "config_sentence_transformers.json").get("prompts") or {}
    prefixes = prompts.get("query", ""), prompts.get("document") or prompts.get("passage", "")
    with weights.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(repr((VECTORS, head, max_tokens, prefixes)).encode())
    card = Card(
        identity=f"{config.get('model_type', 'onnx')}/{digest.hexdigest()[:16]}",
        head=head,
        max_tokens=max_tokens,
        query_prefix=prefixes[0],
        passage_prefix=prefixes[1],
        **describe_files(target),
    )
    write_atomically(target / "card.json", card.to_bytes())
    return card


def _convert_judge(config: Json, files: Path, target: Path) -> Card:
    weights, tokenizer = _tensors(files / hub.SAFETENSORS), _settings(files / "tokenizer.json")
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    unigram.save(tokenizer, target)
    with np.load(JUDGE_ADAPTER) as adapter:
        write_atomically(target / "model.onnx", deberta.build(config, deberta.adapted(weights, adapter)))
    with replacing(target / "words.npy") as file:
        np.save(file, graph.word_vectors(weights))
    card = Card(identity=config["model_type"], head="score", max_tokens=deberta.MAX_TOKENS, **describe_files(target))
    write_atomically(target / "card.json", card.to_bytes())
    for earlier in set(target.parent.glob(f"{target.name.rpartition('-')[0]}-*/")) - {target}:  # other adapters'
        shutil.rmtree(earlier, ignore_errors=True)
    return card


def _head(source: Source, files: Path) -> graph.Head:
    if source.role == "reranker":
        return "score"
    return "cls" if _settings(files / "1_Pooling/config.json").get("pooling_mode_cls_token") else "mean"


def _build(config: Json, path: Path, head: graph.Head, max_tokens: int, target: Path) -> None:
    weights = _tensors(path)
    try:
        model = graph.build(config, weights, head, max_tokens)
    except KeyError as error:
        raise NoModel(f"the model cannot be built, because of {error}; choose one that ships as model.onnx") from None
    write_atomically(target / "model.onnx", model)
    with replacing(target / "words.npy") as file:
        np.save(file, graph.word_vectors(weights))


def _tensors(path: Path) -> dict[str, NDArray[Any]]:
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    try:
        return load_file(path)  # Reading bfloat16 relies on the type that importing onnx gives numpy.
    except SafetensorError:
        raise _Unreadable(f"{path.name} is damaged") from None


def _settings(path: Path) -> Json:
    try:
        settings = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError:
        settings = None
    if not isinstance(settings, dict):
        raise _Unreadable(f"{path.name} is not a JSON object")
    return settings
