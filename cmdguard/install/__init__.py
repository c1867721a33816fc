"""Registers the hook with each agent, removes it again, and finds out whether it works."""
