"""The words that handlers look for, from `rules/vocabulary.toml`."""

from __future__ import annotations

from cmdguard.model.storage import shipped_table


def vocabulary(program: str) -> dict[str, list[str]]:
    """Each meaning, with the words that have it."""
    words: dict[str, list[str]] = shipped_table("vocabulary")[program]
    return words
