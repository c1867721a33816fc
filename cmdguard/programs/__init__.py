"""Turns a program's arguments into effects, by the records in `rules/programs/`."""
