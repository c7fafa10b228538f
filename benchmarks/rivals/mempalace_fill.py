"""Files the texts on standard input as MemPalace's add tool would, in bulk. Runs in MemPalace's environment."""

import json
import os
import sys
from datetime import datetime

from mempalace.embedding import get_embedding_function
from mempalace.palace import get_collection

_BATCH = 1_000


def main() -> None:
    texts = json.load(sys.stdin)
    drawers = get_collection(os.environ["MEMPALACE_PALACE_PATH"])
    embed = get_embedding_function()
    embed.tokenizer.no_padding()  # The same vectors, in a tenth of the time.
    now = datetime.now().isoformat()  # noqa: DTZ005
    fields = {"wing": "user", "room": "all", "source_file": "", "added_by": "mcp", "chunk_index": 0}
    for start in range(0, len(texts), _BATCH):
        batch = texts[start : start + _BATCH]
        drawers.upsert(
            ids=[str(start + place) for place in range(len(batch))],
            documents=batch,
            embeddings=[[float(value) for value in embed([text])[0]] for text in batch],
            metadatas=[fields | {"filed_at": now, "last_modified": now}] * len(batch),
        )


if __name__ == "__main__":
    main()
