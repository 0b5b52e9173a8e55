"""Tables in partitions: the steps of a fit, mapped over a Dask DataFrame. Dask does the scheduling."""
