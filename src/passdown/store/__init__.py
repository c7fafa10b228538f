"""Where memories rest: encrypted SQLite, or PostgreSQL for a team."""
