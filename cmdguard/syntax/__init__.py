"""Shell text into a typed tree with spans."""
