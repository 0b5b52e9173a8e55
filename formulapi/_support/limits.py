"""Limits on what a formula, a model or a file may ask for. They lie above real use; see docs/guide/limits.md."""

FORMULA_LENGTH = 200_000
NESTING = 64
SCRIPT_LENGTH = 1_000_000  # characters of R code to port
TERMS = 5_000
# Products of terms tried while expanding a formula, duplicates included.
TERM_PRODUCTS = 2_000_000
COLUMNS = 5_000
# Numbers that the sequences written in one formula may hold between them, if longer than the data.
SEQUENCE_LENGTH = 100_000
# Numbers in one matrix made inside a formula, such as by cbind or poly.
MATRIX_SIZE = 50_000_000
LEVELS = 100_000
# A compressed file may expand by this factor, or to this size if that is more.
EXPANSION, EXPANDED_BYTES = 100, 50_000_000
# Of an R package as fetched, and once unpacked; and of the data kept from all of them.
PACKAGE_BYTES, UNPACKED_BYTES, CACHE_BYTES = 200_000_000, 1_000_000_000, 2_000_000_000
# Of a saved fit: its bytes, and the values of its JSON.
SAVED_BYTES, SAVED_VALUES = 2_000_000_000, 5_000_000
SAVED_CELLS = 250_000  # pairs of crossed levels, up to which a fit without rows has the errors of their effects
POLYNOMIAL_DEGREE = 100
# An exhaustive search for best subsets must keep within one limit of each pair.
SUBSET_COLUMNS, SUBSETS = 50, 100_000_000
DEPENDENT_SUBSET_COLUMNS, DEPENDENT_SUBSETS = 4, 1_000_000
SUBSETS_KEPT = 1_000  # of each size
# Rows times resamples in `boot`, which must draw all before it can tell R's first.
BOOT_DRAWS = 500_000_000
# Rows times simulations, in `simulate` and `simulated_residuals`.
SIMULATED_RESPONSES = 50_000_000
# Of polr and multinom: the classes of the response, and the coefficients for all of them.
CLASSES = 500
CLASS_PARAMETERS = 3_000
# Rows in the risk sets that have tied events, for Cox's exact likelihood.
EXACT_TIES = 10_000_000
# Random effects of the crossed grouping factors, which share a dense matrix.
DENSE_EFFECTS = 5_000
VARIANCE_PARAMETERS = 120
# Of gam: the columns of one smooth and of the model, and the penalties.
BASIS_SIZE, ADDITIVE_COLUMNS, SMOOTHING_PARAMETERS = 2_000, 3_000, 100
