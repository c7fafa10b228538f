"""Races that kills and restarts meet only now and then, each brought about on purpose."""

import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

import passdown
from passdown.client.local import LocalService, read_address
from passdown.profile import Profile


def test_programs_that_erase_at_once_are_all_answered(home, memories):
    def add_and_erase(name):
        with passdown.open(home) as own:
            return [own.delete(own.add(f"Crate {name}{number}").memory.id) for number in range(15)]

    with ThreadPoolExecutor(4) as pool:
        assert [len(erased) for erased in pool.map(add_and_erase, "abcd")] == [15] * 4
    assert not memories.list(all=True)


def test_a_client_never_takes_the_last_services_token_to_the_next(home, cli):
    cli("status")
    read_too_early = read_address(Profile(home))
    cli("stop")
    cli("status")
    assert LocalService(Profile(home)).dial(read_too_early) is None


def test_a_port_announced_before_a_reboot_is_not_dialled(home, cli):
    with socket.create_server(("127.0.0.1", 0)) as other_program:
        address = {"pid": 0, "version": passdown.__version__, "token": "t", "port": other_program.getsockname()[1]}
        home.mkdir(mode=0o700)
        (home / "service.json").write_text(json.dumps(address))
        os.utime(home / "service.json", (1, 1))

        assert cli.json("list") == []

        other_program.setblocking(False)
        with pytest.raises(BlockingIOError):
            other_program.accept()
