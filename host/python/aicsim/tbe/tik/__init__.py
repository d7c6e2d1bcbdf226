"""TIK, recorded as a tree of statements and written out as calls to the explicit builder."""
