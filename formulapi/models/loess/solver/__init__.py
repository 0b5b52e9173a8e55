"""Local regression (Cleveland, Devlin and Grosse 1988, J. Econometrics 37, 87–114)."""
