"""git: what it would print, stage, discard or remove."""
