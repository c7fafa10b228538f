"""Install passdown into .venv and run the handoff on a throwaway profile. No real configuration is touched."""

import sys

from environment import install, run

install(".")
sys.exit(run("passdown", "rehearse", *sys.argv[1:]))
