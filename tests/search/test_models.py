"""The models give their publishers' values, heal, and fail with a reason."""

import itertools
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import time_machine
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import passdown
from passdown.models import encoder
from passdown.models.cache import Source
from passdown.models.loading import Models, download, is_downloaded

pytestmark = pytest.mark.model

DEFAULT = "ibm-granite/granite-embedding-97m-multilingual-r2"
SMALL = "Xenova/all-MiniLM-L6-v2"
QUERY = "How do I get to work?"
TEXTS = ["The work on the roof will get done in May.", "I commute to the office by bicycle."]


def published(name, file):
    return Path(hf_hub_download(name, file, cache_dir=Path(os.environ["XDG_CACHE_HOME"], "huggingface", "hub")))


def example(name, variable):
    """A list of strings from the example on a model's card."""
    card = published(name, "README.md").read_text(encoding="utf-8")
    lines = card.partition(f"{variable} = [\n")[2].partition("]\n")[0].strip().splitlines()
    return [line.strip()[1:].rpartition(line.strip()[0])[0] for line in lines]


def test_the_default_model_gives_the_cosines_on_its_card():
    embedder = Models("default", "none").embedder(wait=True)
    queries, passages = example(DEFAULT, "input_queries"), example(DEFAULT, "input_passages")
    reference = [[0.8869, 0.6658, 0.7213], [0.6792, 0.9577, 0.6420], [0.7534, 0.6771, 0.9112]]
    together = embedder.encode(passages)
    assert embedder.encode(queries, query=True) @ together.T == pytest.approx(np.array(reference), abs=0.012)
    assert np.array_equal(embedder.encode(passages[:1])[0], together[0])
    assert np.linalg.norm(embedder.encode(["", "长" * 100_000, "\ud800"]), axis=1) == pytest.approx(1)


def test_the_slim_tokenizer_gives_the_published_tokens():
    download("default", progress=False)
    files = (published(DEFAULT, "tokenizer.json"), Source.of("embedder", "default").prepared() / "tokenizer.json")
    text = Path(__file__).with_name("everyday.txt").read_text(encoding="utf-8") + Path(__file__).read_text("utf-8")
    theirs, ours = (Tokenizer.from_file(str(file)).encode(text).ids for file in files)
    assert ours == theirs


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["fast", SMALL])
def test_another_embedder_finds_by_meaning(setting, home, monkeypatch):
    monkeypatch.setenv("PASSDOWN_EMBEDDER", setting)
    with passdown.open(home) as memories:
        for text in ("My cat is called Dumpling.", "I live in Hangzhou.", "Never deploy on Fridays."):
            memories.add(text)
        hits = memories.search("pet name")
    assert (hits[0].memory.text, hits.degraded) == ("My cat is called Dumpling.", None)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An ONNX model in a folder, and an empty cache."""
    (folder := tmp_path / "my model").mkdir()
    for file in ("config.json", "tokenizer.json", "onnx/model.onnx"):
        shutil.copy(published(SMALL, file), folder / Path(file).name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return folder


@pytest.mark.parametrize("damage", [lambda data: data[:1000], lambda data: bytes(len(data))], ids=["cut", "zeroed"])
def test_a_damaged_copy_is_prepared_again(folder, damage):
    before = Models(str(folder), "none").embedder(wait=True).encode(TEXTS)
    graph = Source.of("embedder", str(folder)).prepared() / "model.onnx"
    graph.write_bytes(damage(graph.read_bytes()))
    assert np.array_equal(Models(str(folder), "none").embedder(wait=True).encode(TEXTS), before)


@pytest.mark.parametrize("seconds", [60, -3_600], ids=["later", "clock put back"])
def test_a_failed_model_is_tried_again_later(folder, seconds):
    (folder / "config.json").rename(folder / "aside")
    (folder / "config.json").write_text("{")
    models = Models(str(folder), "none")
    assert models.embedder(wait=True) is None
    assert "config.json" in models.degraded
    (folder / "aside").replace(folder / "config.json")
    with time_machine.travel(time.time() + seconds):
        assert models.embedder(wait=True)
    assert (models.state, models.degraded) == ("ready", None)


@pytest.mark.parametrize(("setting", "cause"), [("fastest", "names no model"), ("~/no/such", "does not exist")])
def test_a_bad_setting_leaves_keywords_and_names_the_cause(setting, cause, home, monkeypatch):
    monkeypatch.setenv("PASSDOWN_EMBEDDER", setting)
    with passdown.open(home) as memories:
        memories.add("The kiln fires on Tuesdays")
        hits = memories.search("kiln")
    assert len(hits) == 1
    assert cause in hits.degraded
    assert not is_downloaded(setting)


def loading_without_a_hub(**variables):
    """The default model's state in a process whose hub is a port of ours on which nothing listens."""
    script = (
        "import json, sys; from passdown.models.loading import Models; models = Models('default', 'none');"
        "models.embedder(wait=True); print(json.dumps([models.degraded, 'huggingface_hub' in sys.modules]))"
    )
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        env = os.environ | variables | {"HF_ENDPOINT": f"http://127.0.0.1:{dead.getsockname()[1]}"}
        return json.loads(subprocess.check_output([sys.executable, "-c", script], env=env, timeout=120))


def test_a_prepared_model_needs_no_network():
    download("default", progress=False)
    assert loading_without_a_hub() == [None, False]


def test_a_dead_network_is_named(tmp_path):
    degraded, _ = loading_without_a_hub(XDG_CACHE_HOME=str(tmp_path), HF_HUB_CACHE=str(tmp_path / "hub"))
    assert "could not be downloaded" in degraded


def test_the_reranker_promotes_the_answer():
    scores, note = Models("none", "default").rerank(QUERY, [*TEXTS, "Cats purr."], [1.0, 0.99, 0.5], wait=True)
    assert note is None
    assert scores[1] > scores[0] > scores[2]


def test_an_english_reranker_leaves_chinese_alone():
    assert Models("none", "default").rerank("我怎么上班", TEXTS, [1.0, 0.9], wait=True) == ([1.0, 0.9], None)


def test_a_reranker_that_is_late_or_absent_leaves_the_order_and_says_so(monkeypatch):
    scores, note = Models("none", "~/no/such").rerank(QUERY, TEXTS, [1.0, 0.9], wait=True)
    assert (scores, "does not exist" in note) == ([1.0, 0.9], True)
    models = Models("none", "default")
    models.rerank(QUERY, TEXTS, [1.0, 0.9], wait=True)
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", itertools.count(step=60).__next__)
        scores, note = models.rerank(QUERY, TEXTS, [1.0, 0.9], wait=True)
    assert (scores, "took over" in note) == ([1.0, 0.9], True)


def test_a_repeated_text_gets_its_own_vector_whatever_was_done_to_the_last(folder):
    embedder = Models(str(folder), "none").embedder(wait=True)
    expected = embedder.encode(TEXTS)
    for at in (0, 0, 1, 0):
        vectors = embedder.encode([TEXTS[at]])
        assert np.array_equal(vectors[0], expected[at])
        vectors[:] = 0


@pytest.mark.parametrize(("is_searched", "cores"), [(False, 3), (True, 2)])
def test_embedding_in_bulk_leaves_a_core_while_there_are_searches(monkeypatch, is_searched, cores):
    monkeypatch.setattr(encoder, "_WORKERS", 3)
    embedder = Models("default", "none").embedder(wait=True)
    if is_searched:
        embedder.encode([QUERY], query=True)
    running, counts, output = set(), [], embedder._run(QUERY)

    def counted(text):
        running.add(text)
        time.sleep(0.01)
        counts.append(len(running))
        running.remove(text)
        return output

    monkeypatch.setattr(embedder, "_run", counted)
    embedder.encode([f"Note {number}" for number in range(100)])
    assert max(counts) == cores
