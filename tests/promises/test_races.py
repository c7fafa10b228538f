"""Races that a long run of kills meets only now and then, each brought about on purpose."""

from concurrent.futures import ThreadPoolExecutor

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
