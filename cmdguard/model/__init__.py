"""The words that every layer shares: text, accesses, findings and the view of files."""
