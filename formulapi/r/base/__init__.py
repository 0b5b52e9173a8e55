"""Base R: its generic functions, everyday statements, graphics and file readers."""
