"""The bootstrap of a statistic that the user writes."""
