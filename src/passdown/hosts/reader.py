"""One question to the reader, be it a host's program or a server."""

import tempfile
from pathlib import Path

from passdown.hosts.known import host_class
from passdown.hosts.program import Program
from passdown.models.reader import server
from passdown.models.reader.asking import Question
from passdown.models.reader.settings import PROGRAMS, Settings

# Even with its tools off, a host attaches the file that follows an @, or the skill that follows a $.
_MENTIONS = str.maketrans({"@": r"\u0040", "$": r"\u0024"})


def ask(settings: Settings, question: Question) -> str:
    """Raises `NoAnswer`, whose message never quotes the reader."""
    if settings.name not in PROGRAMS:
        return server.answer(settings, question.instructions, question.text, question.schema)
    prompt = f"{question.instructions}\n\n{question.text.translate(_MENTIONS)}"  # In JSON, escapes keep the meaning.
    with tempfile.TemporaryDirectory(prefix="passdown-reader-", ignore_cleanup_errors=True) as folder:
        program = Program(settings, Path(folder))
        try:
            return host_class(settings.name).answer(program, prompt)
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            raise program.failure("") from None
