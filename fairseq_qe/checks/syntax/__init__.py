"""Finding the parts of a line that are not prose: placeholders, tags and addresses."""
