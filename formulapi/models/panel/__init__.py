"""Instruments, panels and absorbed fixed effects: `ivreg`, `plm`, and fixest's functions, on one solver."""
