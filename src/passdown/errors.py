"""Every failure that passdown reports. A class's docstring is its line in the error reference.

A message says what happened and what to do, in that order. It never quotes memory text.
"""


class Error(Exception):
    """An unexpected fault inside passdown."""

    code = "E_INTERNAL"
    http_status = 500

    @property
    def message(self) -> str:
        return str(self.args[0]) if self.args else ""

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"

    def to_json(self) -> dict[str, dict[str, str]]:
        return {"error": {"code": self.code, "message": self.message}}


def from_code(code: str, message: str) -> Error:
    """The error that another process reported. A code that this version lacks is kept as it came."""
    error = next((kind for kind in Error.__subclasses__() if kind.code == code), Error)(message)
    error.code = code
    return error


class Invalid(Error):
    """An argument or an input is not valid."""

    code, http_status = "E_INVALID", 400


class TooLarge(Error):
    """An input is past one of the stated limits."""

    code, http_status = "E_LIMIT", 413


class NotFound(Error):
    """There is no such memory, project, inbox item or file within the caller's reach."""

    code, http_status = "E_NOT_FOUND", 404


class Superseded(Error):
    """The version has already been corrected. The message names the current one."""

    code, http_status = "E_SUPERSEDED", 409


class Secret(Error):
    """The text holds a credential, and was not stored."""

    code, http_status = "E_SECRET", 400


class BadConfig(Error):
    """A configuration file or a setting cannot be understood. It was left as it is."""

    code = "E_CONFIG"


class BadKey(Error):
    """The store's key is missing or wrong. Nothing was changed."""

    code = "E_KEY"


class NewerFormat(Error):
    """The store or the file was written by a newer passdown. Nothing was changed."""

    code, http_status = "E_FORMAT", 400


class Damaged(Error):
    """The store is damaged. `passdown repair` saves what can be read."""

    code = "E_DAMAGED"


class Storage(Error):
    """A file or the database could not be read or written: a full disk, a read-only folder, a held lock."""

    code, http_status = "E_STORAGE", 503


class Unavailable(Error):
    """The service or the team server did not answer."""

    code, http_status = "E_UNAVAILABLE", 503


class Unauthorized(Error):
    """The API key is missing, wrong, expired or revoked."""

    code, http_status = "E_UNAUTHORIZED", 401


class Forbidden(Error):
    """The API key does not allow this, or the request came from a foreign site."""

    code, http_status = "E_FORBIDDEN", 403


class RateLimited(Error):
    """The API key sent requests too quickly."""

    code, http_status = "E_RATE", 429
