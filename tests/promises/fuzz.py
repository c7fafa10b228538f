"""Coverage-guided fuzzing of the parsers: `python -m tests.promises.fuzz [SECONDS [PARSER...]]`.

It needs `pip install atheris`. It prints each input that breaks a parser, and exits 1 if there is one.
"""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["passdown"]):
    from tests.promises.parsers import PARSERS


def fuzz(name, seconds, folder):
    """libFuzzer ends the process, and leaves in `folder` what it found."""
    os.chdir(folder)
    os.dup2(os.open("log", os.O_WRONLY | os.O_CREAT), 2)
    os.mkdir("corpus")
    for number, sample in enumerate(PARSERS[name].samples):
        Path("corpus", str(number)).write_bytes(sample.encode())
    options = [f"-max_total_time={seconds}", "-timeout=20", "-artifact_prefix=found-", "-print_final_stats=1"]
    atheris.Setup([name, "corpus", *options], lambda data: PARSERS[name].holds_on(data.decode(errors="replace")))
    atheris.Fuzz()


def main(seconds="30", *names):
    broken = False
    for name in names or PARSERS:
        with tempfile.TemporaryDirectory() as folder:
            process = multiprocessing.Process(target=fuzz, args=(name, seconds, folder))
            process.start()
            process.join()
            log = Path(folder, "log").read_text(errors="replace")
            runs = log.partition("number_of_executed_units:")[2].partition("\n")[0].strip()
            found = [file.read_bytes().decode(errors="replace") for file in Path(folder).glob("found-*")]
        print(f"{name}: {runs or '?'} inputs", *map(repr, found), flush=True)
        broken |= process.exitcode != 0
    return int(broken)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
