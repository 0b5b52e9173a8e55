"""The numerical methods that several families share. Arrays in, arrays out."""
