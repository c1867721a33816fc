"""Turns each agent's hook payloads into requests, and verdicts into that agent's answers."""
