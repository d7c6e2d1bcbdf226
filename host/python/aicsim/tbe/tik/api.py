"""The module `tik`."""
