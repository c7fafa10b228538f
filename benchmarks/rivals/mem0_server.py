"""mem0 behind the least that passes for an MCP server, since its package has none. Runs in mem0's environment."""

import json
import sys
from typing import Any

from mem0 import Memory


def call(memory: Memory, name: str, arguments: dict[str, Any]) -> object:
    if name == "add":
        return memory.add(arguments["text"], user_id="user", infer=False, metadata={"place": arguments["place"]})
    found = memory.search(filters={"user_id": "user"}, **arguments)["results"]
    return [each["metadata"]["place"] for each in found]


def main() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr
    vectors = {"path": "qdrant", "on_disk": True, "embedding_model_dims": 384}
    memory = Memory.from_config(
        {
            "embedder": {"provider": "fastembed", "config": {"model": "sentence-transformers/all-MiniLM-L6-v2"}},
            "vector_store": {"provider": "qdrant", "config": vectors},
            "history_db_path": "history.db",
        }
    )
    for request in map(json.loads, sys.stdin):
        result = {}
        if request["method"] == "tools/call":
            result = {"content": [{"type": "text", "text": json.dumps(call(memory, **request["params"]))}]}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), file=replies, flush=True)


if __name__ == "__main__":
    main()
