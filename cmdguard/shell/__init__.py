"""An abstract interpreter: turns a syntax tree into accesses. It knows nothing of policy."""
