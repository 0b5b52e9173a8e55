"""M-estimation of a linear mean, and starts that resist outliers."""
