# Writes a script of random designs for zeroinfl, hurdle, lme and repeated measures, which record.R then records.
# Usage: Rscript generate_fields.R SEED COUNT > scripts/random_fields_SEED.R
arguments <- as.integer(commandArgs(trailingOnly = TRUE))
set.seed(arguments[1])
one <- function(...) sample(c(...), 1)
say <- function(...) cat(sprintf(...), "\n", sep = "")
quoted <- function(text) gsub("(form = )(~[^)]*)", "\\1'\\2'", text)
say("# Written by generate_fields.R %d %d", arguments[1], arguments[2])
say("library(pscl); library(nlme); library(car)")
say("r_only(tight <- lmeControl(msMaxIter = 500, niterEM = 300, returnObject = TRUE))")

counts <- function(name, seed) {
  say("given(%s, local({ set.seed(%d); n <- %d; d <- data.frame(x = round(rnorm(n), 2), z = round(runif(n, 0, 3), 2), f = sample(letters[1:3], n, TRUE), w = sample(3, n, TRUE))",
      name, seed, one(120, 200, 300))
  say("  transform(d, y = rnbinom(n, mu = exp(%g + x / 2 + (f == 'b') / 2), size = %g) * (runif(n) > plogis(z - 2))) }))", one(1, 2, 3), one(1.5, 4))
  model <- one("zeroinfl", "hurdle"); dist <- one("poisson", "negbin", "geometric")
  stops_short <- model == "zeroinfl" && dist == "negbin"  # in R, with weights
  call <- sprintf("%s(%%s, data = %s, dist = '%s', link = '%s'%s", model, name, dist,
                  one("logit", "logit", "probit", "cloglog"), one("", "", ", weights = %s"[!stops_short]))
  formula <- paste("y ~", one("x", "x + f", "x * f", "poly(x, 2) + z", "0 + f + x + offset(log(w))"), "|", one("1", "z", "z + x"))
  suppressWarnings({
    say("r_only(m <- %s, reltol = 1e-15))", sprintf(call, formula, "w"))
    say("python(\"m = %s)\")", sprintf(call, sQuote(formula, FALSE), "'w'"))
  })
  say("tolerance(1e-7); logLik(m); tolerance(2e-3); fitted(m)")
  say("python(\"np.sqrt(np.diag(vcov(m)))\", unname(sqrt(diag(vcov(m)))))")
}

mixed <- function(name, seed) {
  say("given(%s, local({ set.seed(%d); d <- expand.grid(t = 1:%d, b = 1:2, a = 1:%d); d <- d[runif(nrow(d)) > 0.1, ]; n <- nrow(d); ab <- 2 * d$a + d$b",
      name, seed, one(5, 7), one(10, 16))
  say("  d <- transform(d, x = round(rnorm(n), 2), u = round(rnorm(40), 2)[a], f = sample(letters[1:3], 99, TRUE)[ab], a = factor(a), b = factor(b), row.names = NULL)")
  say("  transform(d, y = round(10 + x + 2 * rnorm(40)[a] + rnorm(40)[a] * x + 2 * rnorm(99)[ab] + c(arima.sim(list(ar = 0.3), n)) * exp(t / 10), 2)) }))")
  fixed <- paste("y ~", one("x", "x + u + f", "t * f + u", "0 + f + x", "u * x"))
  random <- one("~ 1 | a", "~ x | a", "~ 1 | a / b", "~ 1 | a / b")
  rest <- paste0(one("", ", correlation = corAR1()", ", correlation = corCAR1(form = ~ t | a / b)"[grepl("/", random)], ", correlation = corAR1(form = ~ t | a / b)"[grepl("/", random)]),
                 one("", ", weights = varIdent(form = ~ 1 | f)", ", weights = varExp(form = ~ t)", ", weights = varPower(form = ~ t | b)"),
                 one("", ", method = 'ML'"))
  say("r_only(m <- lme(%s, %s, %s%s, control = tight))", fixed, name, random, rest)
  say("python(\"m = lme('%s', %s, '%s'%s)\")", fixed, name, random, quoted(rest))
  say("tolerance(1e-6); logLik(m); BIC(m); tolerance(2e-3); sigma(m)")
  say("python(\"[*fitted(m) + 20]\", as.vector(fitted(m)) + 20)")
  say("python(\"[*summary(m).tTable.iloc[:, 1:3].to_numpy().T.ravel(), *anova(m)['denDF']]\", c(unname(summary(m)$tTable[, 2:3]), anova(m)$denDF))")
}

repeated <- function(name, seed) {
  n <- one(14, 19, 25); p <- one(2, 3, 4); q <- one(2, 3); between <- one("1", "g", "g * h", "g + u"); type <- if (between == "g + u") 2 else one(2, 3)
  say("given(%s, local({ set.seed(%d); d <- expand.grid(id = gl(%d, 1), p = gl(%d, 1), q = gl(%d, 1))", name, seed, n, p, q)
  say("  transform(d, g = sample(rep_len(letters[1:3], %d))[id], h = rep_len(c('u', 'v', 'v', 'u', 'v'), %d)[id], u = round(rnorm(%d), 2)[id], y = round(rnorm(nrow(d), sd = as.integer(p)) + rnorm(%d)[id], 2)) }))", n, n, n, n)
  say("r_only({ options(contrasts = c('contr.sum', 'contr.poly')); wide <- lm(matrix(y, %d) ~ %s, c(list(y = %s$y), %s[1:%d, c('g', 'h', 'u')])); options(contrasts = c('contr.treatment', 'contr.poly')) })", n, between, name, name, n)
  say("printed(\"Anova(aov('y ~ %sp * q + Error(id / (p * q))', %s), type=%d)\", summary(Anova(wide, idata = unique(%s[c('p', 'q')]), idesign = ~ p * q, type = %d), multivariate = FALSE))",
      if (between == "1") "" else sprintf("(%s) * ", between), name, if (between == "1") 3 else type, name, if (between == "1") 3 else type)
}

for (i in seq_len(arguments[2])) for (kind in c("counts", "mixed", "repeated"))
  get(kind)(sprintf("%s_%d_%d", kind, arguments[1], i), sample(1e6, 1))
