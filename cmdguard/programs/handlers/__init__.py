"""Code for the programs that roles alone cannot describe, named by records' `handler`."""
