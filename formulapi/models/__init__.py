"""One module a model; each builds a frozen fit."""
