"""The service on a port, for a team: API keys, limits, metrics and logs."""
