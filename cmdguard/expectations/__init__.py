"""A team's own tests of its policy: their files, and running them."""
