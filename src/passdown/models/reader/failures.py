"""The ways in which any reader fails, each in one wording."""

from passdown.models.errors import BadAnswer, NoAnswer
from passdown.models.reader.settings import PROGRAMS, Settings


def too_slow(settings: Settings) -> BadAnswer:
    return BadAnswer(
        f"the reader was too slow and timed out after {settings.timeout:g} seconds; if that lasts, raise reader_timeout"
    )


def cut_off() -> BadAnswer:
    return BadAnswer("the reader's answer was cut off; if that lasts, give its model a longer context")


def refused(settings: Settings, status: int) -> NoAnswer:
    """For the HTTP status that the model's server gave."""
    if status in (401, 403):
        program = PROGRAMS.get(settings.name)
        remedy = f"run `{program}` and sign in" if program else "check reader_api_key"
        return NoAnswer(f"the reader is signed out, or its key was refused (HTTP {status}); {remedy}")
    if status in (402, 429):
        return NoAnswer(f"the reader is rate-limited or out of quota (HTTP {status}); try again later")
    if status >= 500:
        return NoAnswer(f"the reader's server failed (HTTP {status}); try again later")
    refusal = f"the reader refused the request (HTTP {status})"  # The server's own words could quote a memory.
    if status in (400, 413):
        return BadAnswer(f"{refusal}; give its model a longer context, or check the settings reader and reader_model")
    if status == 404:
        return NoAnswer(f"{refusal}: it has no such model or address; check the settings reader and reader_model")
    return NoAnswer(f"{refusal}; check the settings reader and reader_model")
