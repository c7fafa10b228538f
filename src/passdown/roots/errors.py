"""What can go wrong with memory roots. The codes are those of the xb-sync script."""

from passdown.errors import Error


class SyncFailed(Error):
    """A root or the registry could not be read or written. Running the command again finishes the job."""

    code = "E_SYNC"

    @classmethod
    def of(cls, error: OSError) -> "SyncFailed":
        where = f" ({error.filename})" if error.filename else ""
        return cls(f"{error.strerror or type(error).__name__}{where}; mend that and run the command again")


class MissingPath(Error):
    """The folder to scan, the root or the request file does not exist."""

    code = "E_PATH"


class MissingScript(Error):
    """The file given as `--memory-script` does not exist."""

    code = "E_DEPENDENCY"


class BadDepth(Error):
    """`--max-depth` is negative."""

    code = "E_DEPTH"


class PrivatePath(Error):
    """A path leads into an agent host's private folder."""

    code = "E_PRIVATE_PATH"


class Link(Error):
    """A path is a symbolic link or a junction, or lies behind one."""

    code = "E_LINK"


class SpecialFile(Error):
    """A root holds something that is neither a file nor a folder."""

    code = "E_FILE_TYPE"


class RegistryMissing(Error):
    """There is no registry of roots at that path."""

    code = "E_REGISTRY_MISSING"


class BadRegistry(Error):
    """The registry has the wrong shape or version. It was left as it is."""

    code = "E_REGISTRY_SCHEMA"


class RootMissing(Error):
    """A registered root is gone. `passdown roots remove` unregisters it."""

    code = "E_ROOT_MISSING"


class NoHome(Error):
    """No root has been chosen to collect into."""

    code = "E_NO_HOME"


class HomeUnregistered(Error):
    """The root to collect into is not in the registry."""

    code = "E_HOME_UNREGISTERED"


class NotARoot(Error):
    """The home, or a folder in the registry, is not a `memory/xbskill` folder."""

    code = "E_HOME_INVALID"

    def __init__(self, message: str, *, registered: bool = False) -> None:
        super().__init__(message)
        self.registered = registered


class SourceChanged(Error):
    """A file changed while it was being collected. Nothing was copied."""

    code = "E_SOURCE_CHANGED"


class Race(Error):
    """Another program wrote where a sync was about to. Nothing was overwritten."""

    code = "E_RACE"


class BadCopy(Error):
    """A copy read back differently from its source, and was discarded."""

    code = "E_VERIFY"


class QueryFailed(Error):
    """One root could not answer a query. The others did."""

    code = "E_QUERY"


class BadJson(Error):
    """A request or an ontology file is not readable JSON."""

    code = "E_JSON_READ"


class BadRequest(Error):
    """A query request lacks a key, or has an unknown key or value."""

    code = "E_QUERY_SCHEMA"


class BadTime(Error):
    """A request's `as_of` is not an ISO 8601 time with a zone."""

    code = "E_TIME"


class NotAuthorized(Error):
    """A request asks for restricted content without `authorized_sensitive_read`."""

    code = "E_SENSITIVE_AUTH"


class NotInitialized(Error):
    """A root's ontology store lacks one of its four files."""

    code = "E_NOT_INITIALIZED"


class BadOntology(Error):
    """An ontology file holds a malformed record, or a repeated or dangling id."""

    code = "E_STORE_SCHEMA"


class IndexDrift(Error):
    """An ontology store's index does not match its records."""

    code = "E_INDEX_DRIFT"


class MetaDrift(Error):
    """An ontology store's counts or digest do not match its records."""

    code = "E_META_DRIFT"
