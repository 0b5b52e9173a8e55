"""R's distribution functions and its random stream."""
