"""Where a result goes, how it is stored, and the record that is kept with it."""
