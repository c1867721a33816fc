"""Working with secrets without showing them: masking, `keys`, `run` and mentions."""
