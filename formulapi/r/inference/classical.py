"""R's spellings and argument order for the classical tests."""

from ...inference.classical import (
    correlation_tests,
    group_tests,
    kolmogorov,
    pairwise,
    power,
    sample_tests,
    variance_tests,
    wilcoxon,
)
from ...inference.classical.counts import chi_squared, fisher, proportions
from ...inference.diagnostics import residual_tests
from .sample_arguments import spelled

t_test = spelled(sample_tests.t_test, "t_test", "x y alternative mu paired var_equal conf_level")
cor_test = spelled(correlation_tests.cor_test, "cor_test", "x y alternative method exact conf_level continuity")
shapiro_test = spelled(residual_tests.shapiro_test, "shapiro_test", "x")
var_test = spelled(variance_tests.var_test, "var_test", "x y ratio alternative conf_level")
bartlett_test = spelled(variance_tests.bartlett_test, "bartlett_test", "x g")
leveneTest = spelled(variance_tests.levene_test, "leveneTest", "y group center")
oneway_test = spelled(group_tests.oneway_test, "oneway_test", "formula data subset na_action var_equal")
kruskal_test = spelled(group_tests.kruskal_test, "kruskal_test", "x g")
friedman_test = spelled(group_tests.friedman_test, "friedman_test", "y groups blocks")
wilcox_test = spelled(
    wilcoxon.wilcox_test,
    "wilcox_test",
    "x y alternative mu paired exact correct conf_int conf_level tol_root digits_rank",
)
ks_test = spelled(kolmogorov.ks_test, "ks_test", "x y")
pairwise_t_test = spelled(pairwise.pairwise_t_test, "pairwise_t_test", "x g p_adjust_method pool_sd paired alternative")
chisq_test = spelled(chi_squared.chisq_test, "chisq_test", "x y correct p rescale_p simulate_p_value B")
mcnemar_test = spelled(chi_squared.mcnemar_test, "mcnemar_test", "x y correct")
fisher_test = spelled(
    fisher.fisher_test,
    "fisher_test",
    "x y workspace hybrid hybridPars control or_ alternative conf_int conf_level simulate_p_value B",
)
prop_test = spelled(proportions.prop_test, "prop_test", "x n p alternative conf_level correct")
binom_test = spelled(proportions.binom_test, "binom_test", "x n p alternative conf_level")
power_t_test = spelled(power.power_t_test, "power_t_test", "n delta sd sig_level power type alternative strict tol")
