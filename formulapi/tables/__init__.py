"""pandas, Polars, Arrow and dicts in: decoding, levels, collation, pairing rows and advice."""
