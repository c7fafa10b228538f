"""A `keyring` backend that keeps its entries in a folder, for machines without a desktop keychain."""

import os
from pathlib import Path

from keyring.backend import KeyringBackend


class FolderKeyring(KeyringBackend):
    priority = 1

    def _entry(self, service, username):
        return Path(os.environ["KEYRING_FOLDER"], f"{service}.{username}")

    def get_password(self, service, username):
        return self._entry(service, username).read_text() if self._entry(service, username).exists() else None

    def set_password(self, service, username, password):
        self._entry(service, username).write_text(password)

    def delete_password(self, service, username):
        self._entry(service, username).unlink()
