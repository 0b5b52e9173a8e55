"""R's formula grammar: parser, expression nodes, deparser and term algebra. Knows no data."""
