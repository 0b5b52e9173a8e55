"""Random R code for the property tests."""

from hypothesis import strategies as st

from formulapi.evaluate.functions import AT_FIT_TIME, ROWWISE

NAMES = ["x", "z", "g", "o", "t", "day", "gaps", "`net pay`", "é", "class", "table", "vector", "T", "pi", ".", "sum"]
CONSTANTS = [
    "0",
    "1",
    "2",
    "3",
    "0.5",
    "1e5",
    "1e308",
    "7L",
    "TRUE",
    "FALSE",
    "NA",
    "Inf",
    "NULL",
    '"a"',
    "'2020-01-02'",
    '""',
]
OPERATORS = ["+", "-", "*", "/", "^", ":", "%%", "%/%", "%in%", "<", "==", ">=", "&", "|"]
FUNCTIONS = sorted([*ROWWISE, *AT_FIT_TIME, "cbind", "np.log", "np.hypot", "np.isnan", "half"])
KEYWORDS = [
    "degree",
    "raw",
    "df",
    "knots",
    "breaks",
    "labels",
    "levels",
    "na.rm",
    "ref",
    "by",
    "each",
    "base",
    "length.out",
    "center",
]


def _larger(parts):
    argument = st.one_of(parts, parts, st.builds("{} = {}".format, st.sampled_from(KEYWORDS), parts))
    call = st.builds("{}({})".format, st.sampled_from(FUNCTIONS), st.lists(argument, max_size=3).map(", ".join))
    return st.one_of(
        call,
        call,
        st.builds("{} {} {}".format, parts, st.sampled_from(OPERATORS), parts),
        st.builds(
            str.format,
            st.sampled_from(["({})", "-{}", "!{}", "I({})", "x[{}]", "{}[-1]", "table[, {}]", "{}$x"]),
            parts,
        ),
    )


expressions = st.recursive(st.sampled_from(NAMES + CONSTANTS), _larger, max_leaves=7)

_variables = st.sampled_from(["x", "z", "g", "o", "t", "log(x)", "poly(z, 2)", "factor(k)", "stamp"])
_shapes = st.sampled_from(["{} + {}", "{} + {}", "({}) * ({})", "({}):({})", "({})/({})"])
formulas = st.builds(
    "y ~ {}{}".format,
    st.recursive(_variables, lambda parts: st.builds(str.format, _shapes, parts, parts), max_leaves=4),
    st.sampled_from(["", "", " - 1", " + offset(z)"]),
).filter(lambda text: "stamp" not in text or not any(mark in text for mark in (":", "/", "*", "- 1")))
