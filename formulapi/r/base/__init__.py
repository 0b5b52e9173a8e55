"""Base R: its generic functions, everyday statements and graphics."""
