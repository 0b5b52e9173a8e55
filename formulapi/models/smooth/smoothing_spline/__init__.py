"""`smooth_spline`: a cubic smoothing spline of one variable."""
