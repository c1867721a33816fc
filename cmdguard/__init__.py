"""Keeps coding agents away from secret files. The library API is `cmdguard.engine`."""

__version__ = "0.1.0"
