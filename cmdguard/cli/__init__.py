"""The command line. The hook never imports it."""
