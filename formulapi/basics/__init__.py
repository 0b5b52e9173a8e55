"""The small functions that R scripts lean on: random numbers from R's seeds, sequences, factors, distributions."""
