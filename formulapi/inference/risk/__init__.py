"""How well predicted probabilities separate outcomes, and how well they match them."""
