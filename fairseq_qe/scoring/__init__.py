"""The one pipeline from a segment to its estimate, behind every command and the Python API."""
