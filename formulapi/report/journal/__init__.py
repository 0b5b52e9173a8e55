"""A regression table as a journal sets it: rules, raised stars, aligned decimals and notes."""
