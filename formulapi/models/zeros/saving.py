"""Zero-inflated and hurdle models in a file."""

from ...saving import Context, Entry, Form, Restored, array, optional, read_predictor, write_predictor
from .fit import TwoPartFit
from .functions import hurdle, zeroinfl
from .model import NAMES, TwoPartModel
from .probabilities import TwoParts


def _write(model: TwoPartModel) -> Entry:
    return dict(zip(NAMES, map(write_predictor, model.linear), strict=True)) | {
        "count_distribution": model.parts.dist,
        "hurdle_distribution": model.parts.zero_dist,
        "zero_link": model.parts.link,
        "log_thetas": model.log_thetas,
        "root": model.root,
        "is_infinite": model.is_infinite,
        "positive_counts": model.positives,
    }


def _read(entry: Entry, context: Context) -> Restored:
    linear = tuple(read_predictor(entry[name]) for name in NAMES)
    parts = TwoParts(str(entry["count_distribution"]), optional(str, entry["hurdle_distribution"]), entry["zero_link"])
    log_thetas = array(entry["log_thetas"], parts.size - 2)
    count = sum(len(each.working) for each in linear) + len(log_thetas)
    return TwoPartModel, {
        "parts": parts,
        "linear": linear,
        "log_thetas": log_thetas,
        "root": array(entry["root"], count, None),
        "is_infinite": array(entry["is_infinite"], count, kinds="b"),
        "positives": float(entry["positive_counts"]),
    }


Form("two_part", TwoPartFit, (zeroinfl, hurdle), _write, _read, TwoPartModel.reading.grammar)
