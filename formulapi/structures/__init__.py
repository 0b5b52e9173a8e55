"""Parts of models that several families share: responses, families, correlations, variances and groupings."""
