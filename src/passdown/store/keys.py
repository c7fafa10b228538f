"""The key of a profile's store: 32 random bytes, written as 64 hex digits."""

import re
import secrets

from passdown.errors import BadKey
from passdown.profile import Profile, write_atomically


def parse_key(digits: str, where: str) -> bytes:
    if not re.fullmatch(r"[0-9a-fA-F]{64}", digits.strip()):
        raise BadKey(f"{where} does not hold 64 hex digits; put the right key back")
    return bytes.fromhex(digits.strip())


def load_key(profile: Profile) -> bytes:
    try:
        return parse_key(profile.key.read_text("utf-8-sig", errors="replace"), str(profile.key))
    except FileNotFoundError:
        raise BadKey(
            f"the key {profile.key} is missing, and the store cannot be read without it; "
            "put it back, or restore a backup into a new profile"
        ) from None


def ensure_key(profile: Profile) -> bytes:
    """The key for a store that does not exist yet. One left by an interrupted first run is used."""
    if not profile.key.exists():
        write_atomically(profile.key, f"{secrets.token_hex(32)}\n".encode())
    return load_key(profile)
