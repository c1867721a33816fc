"""Programs that search the text of files, and the files that each one would reach."""
