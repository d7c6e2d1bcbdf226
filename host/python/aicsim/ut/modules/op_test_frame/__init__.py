"""The names that the vendor's test files import. They all come from aicsim.ut."""
