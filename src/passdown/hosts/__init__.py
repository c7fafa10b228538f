"""The agent hosts, one module each, and what is done with them: setup, doctor and the rehearsal."""
