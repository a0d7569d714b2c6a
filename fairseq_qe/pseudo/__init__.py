"""Making QE data by putting errors into correct text."""
