"""Programs that list the files under a folder, and run commands on them: find and fd."""
