"""What is not ported is marked, takes what depends on it along, and leaves no older value behind."""

import pytest

import formulapi as fp
from formulapi.porting.files import port_file


def run(text):
    python, left = fp.port(text)
    scope = {"__name__": "__main__"}
    exec(python, scope)  # noqa: S102
    return scope, [each.line for each in left]


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("x <- mutate(cars, y = 1)", "tidyverse"),
        ("x <- ggplot(cars)", "ggplot2"),
        ('x <- eval(parse(text = "2"))', "run time"),
        ("x <<- 2", "<<-"),
        ('class(x) <- "own"', "S3"),
        ("x <- unheard_of(1)", "unheard_of"),
        ("x <- mean(1:3, unheard = 2)", "unheard"),
        ("x <- lm(dist ~ unheard_of(speed), cars)", "in a formula"),
        ("x <- lm(dist ~ speed, cars)$qr", "`qr`"),
        ("x <- array(1:8, c(2, 2, 2))", "two dimensions"),
        ('x <- glmnet(as.matrix(cars), rep(0:1, 25), "binomial")', "stops short"),
        ("x[2] <- 3i", "complex"),
        ("for (mean in list(median, max)) x <- mean(1:3)", "may hold a function"),
        ("x <- data.frame(a = 1:2, b = I(diag(2)))", "matrix"),
        ("x <- union(iris$Species, iris$Species)", "factors"),
        ("for (i in 1:2) { x <- i; unheard_of() }", "unheard_of"),
        ("if (TRUE) names(x)[1] <- unheard_of()", "unheard_of"),
        ('assign(paste0("x", ""), 2)', "run time"),
        ('source("other.R")', "run time"),
    ],
)
def test_a_left_statement_unbinds_what_it_would_set(statement, reason):
    text = f"x <- 1\n{statement}\ny <- x + 1\nz <- 5"
    python, left = fp.port(text)
    scope, lines = run(text)
    assert lines == [2, 3]
    assert reason in left[0].reason
    assert f"# NOT PORTED, line 2: {left[0].reason}\n#   {statement}\n" in python
    assert {"x", "y", "z"} & scope.keys() == {"z"}


def test_a_variable_is_known_again_once_it_is_set():
    scope, lines = run("x <- unheard_of()\nx <- 2\ny <- x")
    assert (lines, scope["y"]) == ([1], 2)


def test_a_function_that_assigns_outside_takes_that_variable_when_it_is_called():
    scope, lines = run(
        "n <- 0\nbump <- function() n <<- n + 1\nbefore <- n\nsapply(1:2, function(i) bump())\nafter <- n"
    )
    assert (lines, scope["before"], "n" in scope) == ([2, 4, 5], 0, False)


def test_a_closure_that_assigns_outside_takes_that_variable_when_it_is_called():
    assert run("tools <- list(bump = function() n <<- n + 1)\nn <- 0\ntools$bump()\nafter <- n")[1] == [1, 3, 4]


def test_a_switch_that_proves_to_go_by_position_stops():
    with pytest.raises(RuntimeError, match="by position"):
        run("f <- function(i) switch(i, a = 10, b = 20, 30)\nx <- f(2)")


def test_a_function_is_not_called_without_what_it_reads():
    assert run("f <- function() g()\ng <- function() w\nw <- 1\na <- f()\nw <- unheard_of()\nb <- f()")[1] == [5, 6]


def test_a_formula_is_not_fitted_without_what_it_reads():
    assert run("w <- 1:50\nf <- dist ~ w\nw <- unheard_of()\nfit <- lm(f, cars)")[1] == [3, 4]


@pytest.mark.parametrize("drawing", ["unheard_of()", "image(jitter(1:3))", "durbinWatsonTest(lm(dist ~ speed, cars))"])
def test_draws_after_unknown_ones_are_left_until_the_next_seed(drawing):
    assert run(f"set.seed(1)\n{drawing}\nx <- runif(1)\nset.seed(2)\ny <- runif(1)")[1] == [2, 3]


@pytest.mark.parametrize(
    "statement",
    [
        "x[sample(3, 1)] <- runif(1)",
        "x <- rnorm(sd = runif(1), mean = runif(1), n = 1)",
        "x <- (function(a, b) b - a)(runif(1), runif(1))",
        "x <- sapply(1:3, sum, runif(1))",
        "x <- (function(a, wanted) if (wanted) a)(runif(1), FALSE)",
        "x <- cars[sample(50), sample(2)]",
        "x <- data.frame(p = runif(2), row.names = sample(9, 2))",
        "x <- weighted.mean(w = runif(3), x = runif(3))",
        "cars[sample(50, 2), ]$dist <- 0",
    ],
)
def test_draws_whose_order_could_change_are_left(statement):
    assert run(f"set.seed(1)\nx <- 1:3\n{statement}")[1] == [3]


def test_an_unported_plot_blocks_only_what_adds_to_it():
    text = "set.seed(1)\nfor (i in 1:2) {\nx <- runif(1)\npersp(x)\n}\nabline(h = 1)\ny <- runif(1) + x"
    scope, lines = run(text)
    assert lines == [4, 6]
    assert scope["y"] == pytest.approx(0.5728534 + 0.3721239)


@pytest.mark.parametrize(
    "text",
    [
        'options(na.action = "na.exclude")\nfit <- lm(dist ~ speed, cars)',
        'write.csv(cars, "cars.csv")\nd <- read.csv("cars.csv")',
        'RNGkind("Wichmann-Hill")\nset.seed(1); x <- runif(1)',
        "attach(unheard_of())\nx <- pressure",
    ],
)
def test_what_depends_on_an_unported_setting_is_left(text):
    assert [each.line for each in fp.port(text).left] == [1, 2]


@pytest.mark.parametrize(
    "text",
    [
        "y <- cars$dist; fit <- lm(y ~ speed, cars); y <- y * 2\nupdate(fit, . ~ 1)",
        "d <- cars; fit <- lm(dist ~ speed, d); d$dist <- 0\nstep(fit)",
        'fit <- lm(weight ~ feed, chickwts); options(contrasts = c("contr.sum", "contr.poly"))\nupdate(fit)',
        "summary.lm <- function(object) 1; fits <- list(lm(dist ~ speed, cars))\nsummary(fits[[1]])",
        "library(mosaic)\nsample(3)",
        "d <- cars; fits <- list(lm(dist ~ speed, d)); d$dist <- 0\nupdate(fits[[1]])",
        "d <- cars; fit <- lm(dist ~ speed, d[1:20, ]); d$dist <- 0\nupdate(fit)",
        "d <- cars; fit <- lm(dist ~ speed, d)\nfor (i in 1:2) { d$dist <- d$dist * 2; fit <- update(fit) }",
        "d <- cars; fit <- glm(dist ~ speed, data = d); d$dist <- 0\ncv.glm(d, fit)",
        "p <- 2; fit <- lm(dist ~ I(speed^p), cars); p <- 3\npredict(fit, data.frame(speed = 10))",
        "y <- 1:50; form <- y ~ speed\nf <- function(y) lm(form, cars)",
        "y <- 1:50; f <- function(form, y) lm(form, cars)\nf(y ~ speed, 0)",
        "y <- 1:50\nf <- function(y) y ~ speed",
        "power_of <- function(p) function(x) x^p; p <- 2\nsquare <- power_of(p)",
        "f <- function(x, sum) sum(x)\nf(1:3, prod)",
        "f <- function(x, y = x * 2) y\nf(1, NULL)",
        "`%in%` <- function(a, b) 7\n2 %in% 5",
        "c <- function(a, b) 1\ncars[c(1, 2)]",
        "x <- 1:3\nx[NA]",
        'x <- "FALSE"\nif (x) 1',
        "x <- NA\nfactor(x, exclude = NULL)",
        "d <- cars\nsplit(d, ~ speed)",
    ],
)
def test_a_call_that_r_would_answer_from_other_values_is_left(text):
    assert [each.line for each in fp.port(text).left] == [2]


def test_a_document_runs_what_knitr_runs(tmp_path):
    chunks = [("", "x <- 1; knitr::opts_chunk$set(fig.dim = c(4, 3), eval = FALSE)"), ("", "x <- 50")]
    text = "".join(f"```{{r{options}}}\n{code}\n```\n" for options, code in chunks)
    (source := tmp_path / "a.Rmd").write_text(f"{text}It is `r x <- x + 1`, or `r x`.\n```{{r eval=T}}\ny <- x\n```")
    assert port_file(source, tmp_path / "a.py")[1].read_text() == "x = 1\nx = x + 1\ny = x\n"
    source.write_text("```{r, eval = is_slow}\nx <- 1\n```")
    with pytest.raises(fp.FormulapiError, match=r"Line 1: .* TRUE or FALSE"):
        port_file(source, None)


def test_a_prediction_of_loose_columns_is_refused_where_the_fit_left_rows_out():
    assert len(run("p <- predict(lm(cars$dist ~ cars$speed), cars)")[0]["p"]) == 50
    with pytest.raises(fp.FormulapiError, match="left some"):
        run("p <- predict(lm(cars$dist ~ cars$speed, subset = 1:25), cars)")


def test_effects_reach_through_a_chain_of_functions():
    chain = "".join(f"f{link} <- function() f{link + 1}()\n" for link in range(300))
    scope, lines = run(f"x <- 1; z <- 2\n{chain}f300 <- function() {{ x <<- 2; f0() }}\nf0()\ny <- x")
    assert lines[-2:] == [303, 304]
    assert {"x", "y", "z"} & scope.keys() == {"z"}


def test_the_smoothing_splines_of_the_package_gam_are_left():
    _, lines = run("library(gam)\ngam(dist ~ s(speed, 4), data = cars)\ngam(dist ~ speed, data = cars)")
    assert lines == [2]
