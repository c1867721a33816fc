"""One small reader per format. Each fills a `Contents`, and runs only when its file changes."""
