"""What a workspace refuses. In each case no file was changed."""

from passdown.errors import Error


class NotAllowed(Error):
    """The writer may not append to this log, or the path is not one of the workspace's logs."""

    code, http_status = "E_NOT_ALLOWED", 403


class NotOwner(Error):
    """The file or the field is not this writer's. The message names the owner and the log to append to."""

    code, http_status = "E_NOT_OWNER", 403


class BadEvidence(Error):
    """The evidence is not given, does not exist, lacks the cited lines or lies outside the workspace."""

    code, http_status = "E_EVIDENCE", 400


class Untrusted(Error):
    """The workspace is neither written nor indexed until `passdown log trust` is run in it."""

    code, http_status = "E_UNTRUSTED", 403


class BadEncoding(Error):
    """A workspace's file is in an encoding that is not known, or that cannot hold the new text."""

    code, http_status = "E_ENCODING", 400
