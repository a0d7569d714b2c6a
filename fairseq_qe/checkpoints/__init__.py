"""Every kind of model file that is read or written."""
