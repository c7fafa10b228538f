"""Faults as the log may hold them."""

import os

from passdown.errors import Error


def describe(fault: BaseException) -> str:
    """One line for the log. A foreign exception's message may quote memory text, so only its place is given."""
    if isinstance(fault, Error):
        return str(fault)
    places, frame = [], fault.__traceback__
    while frame:
        places.append(f"{os.path.basename(frame.tb_frame.f_code.co_filename)}:{frame.tb_lineno}")
        frame = frame.tb_next
    detail = f" ({fault.strerror})" if isinstance(fault, OSError) and fault.strerror else ""
    return f"{type(fault).__name__}{detail} at {' > '.join(places[-6:])}"
