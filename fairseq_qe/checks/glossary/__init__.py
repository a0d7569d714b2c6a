"""A client's glossary: reading it, and finding its terms in a line."""
