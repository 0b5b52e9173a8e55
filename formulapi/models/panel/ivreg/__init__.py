"""`ivreg`."""
