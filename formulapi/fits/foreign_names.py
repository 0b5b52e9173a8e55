"""What statsmodels and R call a fit's parts, and the code that gives each here. A table holds for a class of fits."""

OF_ANY_FIT = {
    "fittedvalues": "fit.fitted",
    "resid": "fit.residuals",
    "get_prediction predict_interval": 'fit.predict(newdata, interval="prediction")',
    "fit": "fp.lm(formula, data)  # with no .fit(): every model is fitted at once",
}
OF_COEFFICIENTS = {
    "params coef_ coefs": "fit.coef",
    "bse std_err se": 'fit.tidy()["std_error"]',
    "tvalues zvalues": 'fit.tidy()["statistic"]',
    "pvalues pvalue p_values p_value": 'fit.tidy()["p_value"]',
    "conf_int": "fit.confint()",
    "cov_params": "fit.vcov()",
    "llf logLik log_lik": "fit.loglik",
    "AIC": "fit.aic",
    "BIC": "fit.bic",
}
OF_REGRESSIONS = {
    "df_resid": "fit.df_residual",
    "scale": "fit.dispersion",
    "summary2": "fit.summary()",
    "resid_pearson": 'fit.residuals_of("pearson")',
    "resid_deviance": 'fit.residuals_of("deviance")',
    "get_influence": "fp.influence_measures(fit)",
    "get_robustcov_results": "fit.summary(vcov=fp.vcov_hc)",
    "get_margeff": "fp.marginal_effects(fit)",
    "f_test t_test wald_test": "fp.linear_hypothesis(fit, hypothesis)",
}
OF_LM = {
    "rsquared r_squared r2": "fit.summary().r_squared",
    "rsquared_adj adj_r_squared": "fit.summary().adj_r_squared",
    "fvalue fstatistic": "fit.summary().f_value",
    "f_pvalue": "fit.summary().p_value",
    "ssr": "fit.deviance",
    "mse_resid": "fit.sigma**2",
}
OF_GLM = {
    "get_prediction predict_interval": 'fit.predict(newdata, interval="confidence", type="response")',
    "prsquared pseudo_rsquared rsquared r_squared": "fp.pseudo_r_squared(fit)",
    "odds_ratios": "fit.tidy(conf_int=True, exponentiate=True)",
}
