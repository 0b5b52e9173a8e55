"""A recipe is registered names and plain state."""

import dataclasses
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import formulapi as fp
from formulapi.evaluate.contrasts import CODINGS
from formulapi.evaluate.expression import TRANSFORMS, Apply, Reader
from formulapi.evaluate.functions import AT_FIT_TIME, ROWWISE
from formulapi.evaluate.functions.summaries import SUMMARIES
from formulapi.tables.table import Table

CARS = fp.data("mtcars")
SPECIAL = {
    **{name: f"{name}(wt, hp)" for name in ("atan2", "xor")},
    **{name: f"{name}(cyl)" for name in ("factor", "as.factor", "droplevels", "ordered", "as.ordered")},
    **{name: f"{name}(wt, 3)" for name in ("cut", "poly", "polym", "bs", "ns")},
    **{name: f"I(wt + {name}(hp)[1])" for name in SUMMARIES},
    **{name: f"C(factor(cyl), {name}(3))" for name in CODINGS},
    **{name: f"{name}(wt, 32)" for name in ("head", "tail")},
    **{name: f"{name}(wt, 0.5)" for name in ("bcPower", "yjPower")},
    "ave": "ave(wt, cyl)",
    "reorder": "reorder(cyl, wt)",
    "acosh": "acosh(wt)",
    "ifelse": "ifelse(am, 'a', 'b')",
    "relevel": "relevel(factor(cyl), '6')",
    "interaction": "interaction(am, vs)",
    "C": "C(factor(cyl), contr.sum)",
    "seq_len": "seq_len(32)",
    "unique": "I(hp %in% unique(hp[1:5]))",
    "levels": "I(cyl %in% levels(factor(gear)))",
    "diff": "c(0, diff(wt))",
}
TERMS = [
    *(SPECIAL.get(name, f"{name}(wt / 10)") for name in (*ROWWISE, *AT_FIT_TIME)),
    "I(-wt * !am)",
    "np.hypot(wt, hp)",
    "cbind(wt, hp)[, 'hp']",
    "poly(cbind(wt, hp), degree = 2, raw = TRUE)",
]


def steps_in(thing):
    """Every transform that `thing` applies. Anything but plain state fails."""
    if isinstance(thing, Apply):
        yield thing
    if dataclasses.is_dataclass(thing) and not callable(thing):
        parts = list(vars(thing).values())
    elif type(thing) in (tuple, dict):
        parts = thing.items() if isinstance(thing, dict) else thing
    else:
        is_array = isinstance(thing, np.ndarray) and thing.dtype != object
        assert is_array or isinstance(thing, int | float | str | slice | None), thing
        parts = ()
    for part in parts:
        yield from steps_in(part)


def names_in(thing):
    return {step.name for step in steps_in(thing)}


@pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")
@pytest.mark.parametrize("term", TERMS)
def test_every_function_leaves_plain_state(term):
    assert {"rowwise"} <= names_in(fp.lm(f"log(mpg) ~ {term}", CARS)._model.frame.recipe) <= TRANSFORMS.keys()


def test_the_steps_that_models_add_are_plain():
    treated = fp.data("Puromycin")
    curves = [
        fp.nls("rate ~ SSmicmen(conc, Vm, K)", treated),
        fp.nls("rate ~ Vm[state] * conc / (K + conc)", treated, {"Vm": [200, 160], "K": 0.05}),
        fp.nls("rate ~ conc / (K + conc)", treated, {"K": 0.05}, algorithm="plinear"),
    ]
    recipes = (
        fp.glm("cbind(carb, gear) ~ wt", "binomial", CARS)._model.frame.recipe,
        fp.intreg("cbind(mpg - 1, mpg + 1) ~ wt", CARS)._model.frame.recipe,
        fp.coxph("Surv(mpg, am) ~ wt", CARS)._model.frame.recipe,
        fp.feols("mpg ~ i(cyl) | am", CARS)._model.frame.recipe,
        *(
            fp.gam(f"mpg ~ {term}", data=CARS.assign(g=fp.factor(CARS.cyl)))._model.frame.recipe
            for term in ("s(wt, k = 4, by = g)", "s(wt, hp, k = 6)", "te(wt, hp, k = 3)", 's(g, bs = "re")')
        ),
    )
    assert names_in((*recipes, *(fit._model.shape.curve for fit in curves))) >= {
        name for name in TRANSFORMS if "." in name
    }


def test_the_users_function_is_the_only_code():
    step = fp.lm("mpg ~ f(log(wt))", CARS, env={"f": lambda x: x + 1})._model.frame.recipe.variables["f(log(wt))"]
    assert (step.name, names_in(step.arguments)) == ("foreign", {"rowwise"})


def test_a_new_process_needs_only_the_pickle():
    recipe = fp.glm("cbind(carb, gear) ~ wt", "binomial", CARS)._model.frame.recipe
    code = "import pickle, sys; reader, bound = pickle.load(sys.stdin.buffer); print(reader.evaluate(bound).sum())"
    sent = pickle.dumps((Reader(Table(CARS)), recipe.weights))
    printed = subprocess.run([sys.executable, "-c", code], input=sent, capture_output=True, check=True).stdout
    assert float(printed) == (CARS.carb + CARS.gear).sum()


def test_no_name_is_registered_twice():
    source = "".join(path.read_text("utf-8") for path in Path(fp.__file__).parent.rglob("*.py"))
    names = re.findall(r'^@transform\("(.*)"\)', source, re.MULTILINE)
    assert len(names) == len(set(names)) >= len(TRANSFORMS)
