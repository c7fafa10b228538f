"""The console: pages on which a person sees and steers what the agents know."""
