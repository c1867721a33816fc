"""Models of what common producers and filters print, named by records' `prints`."""
