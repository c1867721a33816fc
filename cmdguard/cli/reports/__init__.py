"""What `lint` and `test` found, as text, JSON, SARIF and JUnit XML."""
