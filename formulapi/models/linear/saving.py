"""Linear models in a file."""

from ...numerics.linear.least_squares import Solution
from ...protocols.capabilities import Responses
from ...saving import Context, Entry, Form, Restored, array, read_basis, read_model, write_basis, write_model
from .aov import AovFit, aov
from .fit import LinearFit
from .lm import lm, manova
from .model import LinearModel, Totals
from .multiple import LinearFits, ManovaFit
from .strata import StrataModel
from .strata_fit import StrataFit


def _write(model: LinearModel) -> Entry:
    totals = model.totals
    return write_basis(model) | {
        "response_shift": model.solution.response_shift,
        "missing": totals.missing,
        "residual_sum": totals.residual_sum,
        "log_weight_sum": totals.log_weight_sum,
        "weight_range": totals.weight_range,
    }


def _read(entry: Entry, context: Context) -> Restored:
    basis, shift, (low, high) = read_basis(entry), float(entry["response_shift"]), entry["weight_range"]
    solved = basis["predictor"].working.copy()
    solved[:1] -= shift
    sums = float(entry["residual_sum"]), float(entry["log_weight_sum"])
    totals = Totals(context.frame.weighted_count, int(entry["missing"]), *sums, (low, high))
    solution = Solution(basis["predictor"].factorization, solved, None, shift)
    return LinearModel, basis | {"solution": solution, "totals": totals}


def _write_responses(model: Responses) -> Entry:
    parts = [{"label": label, **write_model(_LM, part)} for label, part in model.parts.items()]
    return {"responses": parts, "residual_root": model.residual_upper}


def _read_responses(entry: Entry, context: Context) -> Restored:
    parts = {str(each["label"]): read_model(_LM, each, context.env) for each in entry["responses"]}
    way = f'Pick a response with fit["{next(iter(parts))}"].'
    return Responses, {
        "parts": parts,
        "way_to_one": way,
        "residual_upper": array(entry["residual_root"], None, len(parts)),
    }


def _write_strata(model: StrataModel) -> Entry:
    return {}  # it makes no predictions


_LM = Form("lm", LinearFit, (lm,), _write, _read)
Form("aov", AovFit, (aov,), _write, _read, StrataModel.reading.grammar)
Form("lm_responses", LinearFits, (lm,), _write_responses, _read_responses)
Form("manova", ManovaFit, (manova,), _write_responses, _read_responses)
Form(
    "aov_strata",
    StrataFit,
    (aov,),
    _write_strata,
    lambda entry, context: (StrataModel, {}),
    StrataModel.reading.grammar,
    reported=("coef", "df_residual", "sigma"),
    variables=lambda model: (),
)
