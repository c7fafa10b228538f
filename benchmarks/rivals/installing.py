"""Installs the rivals by pinned version into the cache, with the models that they would fetch on first use."""

import json
import shutil
import subprocess
import sys
from functools import cache as once
from pathlib import Path

from huggingface_hub import hf_hub_download

from benchmarks.workload import cached

MEM0 = ("mem0ai[nlp]==2.2.1", "fastembed==0.10.0", "tokenizers<1")
MEM0_SPACY = "spacy-model-en_core_web_sm=3.8.0"
MEMPALACE = ("mempalace==3.11.0", "tokenizers<1")
OFFICIAL = "@modelcontextprotocol/server-memory@2026.8.31"

_MINILM = "Xenova/all-MiniLM-L6-v2"
_MINILM_FILES = ("onnx/model.onnx", "config.json", "special_tokens_map.json", "tokenizer_config.json")


@once
def offline() -> list[str]:
    """What to put before a command so that it has no network, where the system allows that."""
    prefix = ["unshare", "--net", "--map-root-user"]
    works = shutil.which("unshare") and not subprocess.run([*prefix, "true"], check=False).returncode
    return prefix if works else []


def minilm(cache: Path) -> Path:
    """The default model of both mem0's local embedder and MemPalace, without this copy's fixed padding."""

    def build(folder: Path) -> None:
        for name in _MINILM_FILES:
            shutil.copy(hf_hub_download(_MINILM, name), folder / Path(name).name)
        tokenizer = json.loads(Path(hf_hub_download(_MINILM, "tokenizer.json")).read_bytes())
        (folder / "tokenizer.json").write_text(json.dumps(tokenizer | {"padding": None}))
        (folder / "vocab.txt").write_text("\n".join(tokenizer["model"]["vocab"]), encoding="utf-8")

    return cached(cache / "rivals/minilm", build)


def mem0(cache: Path) -> Path:
    def build(folder: Path) -> None:
        _pip(folder, *MEM0)
        conda = ["micromamba", "create", "-qy", "--no-deps", "--override-channels", "-c", "conda-forge"]
        _run(*conda, "-p", folder / "spacy", MEM0_SPACY)
        shutil.copytree(minilm(cache), _snapshot(folder, "Qdrant/all-MiniLM-L6-v2-onnx"), dirs_exist_ok=True)
        # Its BM25 "model" is a list of stop words for each language. spaCy's English list stands in.
        _run(folder / "env/bin/python", "-c", _STOP_WORDS, _snapshot(folder, "Qdrant/bm25"))

    return cached(cache / "rivals/mem0", build)


_STOP_WORDS = """
import pathlib, sys
from fastembed.sparse.bm25 import supported_languages
from spacy.lang.en.stop_words import STOP_WORDS
folder = pathlib.Path(sys.argv[1])
(folder / "config.json").write_text("{}")
for language in supported_languages:
    (folder / f"{language}.txt").write_text("\\n".join(STOP_WORDS if language == "english" else ()))
"""


def mempalace(cache: Path) -> Path:
    return cached(cache / "rivals/mempalace", lambda folder: _pip(folder, *MEMPALACE))


def official(cache: Path) -> Path:
    return cached(
        cache / "rivals/official", lambda folder: _run("npm", "install", "--silent", "--prefix", folder, OFFICIAL)
    )


def _snapshot(folder: Path, model: str) -> Path:
    """An empty entry for a model in fastembed's cache."""
    entry, revision = folder / "models" / f"models--{model.replace('/', '--')}", "0" * 40
    (entry / "refs").mkdir(parents=True)
    (entry / "refs/main").write_text(revision)
    (entry / "snapshots" / revision).mkdir(parents=True)
    return entry / "snapshots" / revision


def _pip(folder: Path, *requirements: str) -> None:
    _run(sys.executable, "-m", "venv", folder / "env")
    _run(folder / "env/bin/python", "-m", "pip", "install", "--quiet", *requirements)


def _run(*command: str | Path) -> None:
    subprocess.run(command, stdout=sys.stderr, check=True)
