"""R's number formatting and table layouts, and their export. Computes no statistics."""
