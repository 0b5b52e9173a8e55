"""R's functions of text, and its printing of plain values."""
