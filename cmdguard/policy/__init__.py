"""Turns policy files into a compiled deny list and rules."""
