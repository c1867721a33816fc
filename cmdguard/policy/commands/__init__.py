"""Command and URL rules: their model, their `cmdguard.toml` form, and how they match."""
