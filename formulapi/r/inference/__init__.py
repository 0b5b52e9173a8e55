"""R's spellings of the classical tests, the diagnostics and their plots."""
