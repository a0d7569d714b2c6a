"""Reading numbers, dates and units from a line, with what CLDR knows of its language."""
