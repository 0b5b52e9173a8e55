# R's side of speed.py. It lists the calls with their Python, and then times each one whose number it is sent.
# Usage: Rscript peer.R PORT.R DATA.csv CALLS.R ...
arguments <- commandArgs(trailingOnly = TRUE)
packages <- c("mgcv", "fGarch", "faraway", "splines", "MASS", "nnet", "nlme", "car", "lmtest", "sandwich", "quantreg", "lmerTest",
              "emmeans", "leaps", "glmnet", "multcomp", "broom", "survival", "rpart", "forecast", "boot", "effects",
              "ggeffects", "margins", "multcompView", "class", "pls")
suppressMessages(for (package in packages) library(package, character.only = TRUE))
options(warn = -1)
pdf(NULL)
porting <- new.env()
source(arguments[1], porting)
path <- arguments[2]
d <- read.csv(path, stringsAsFactors = TRUE)
saveRDS(d, paste0(path, ".rds"))
save(d, file = paste0(path, ".RData"))

is_call_of <- function(e, name) is.call(e) && identical(e[[1]], as.symbol(name))
read_statement <- function(e, group) {
  small <- is_call_of(e, "small")
  if (small) e <- e[[2]]
  name <- if (is_call_of(e, "<-")) as.character(e[[2]])
  if (!is.null(name)) e <- e[[3]]
  python <- if (is_call_of(e, "python")) e[[2]] else porting$port(e)
  if (is_call_of(e, "python")) e <- e[[3]]
  if (!is.null(name)) do.call(delayedAssign, list(name, e, globalenv(), globalenv()))
  list(expression = e, listed = list(group = group, name = name, r = porting$one_line(e), python = python, small = small))
}
statements <- do.call(c, lapply(arguments[-(1:2)], function(file) lapply(parse(file), read_statement, sub("[.]R$", "", basename(file)))))
writeLines(jsonlite::toJSON(lapply(statements, `[[`, "listed"), auto_unbox = TRUE, null = "null"))
flush(stdout())

processor_time <- function() sum(proc.time()[1:2])
time_call <- function(expression) {
  run <- eval(call("function", NULL, expression), globalenv())
  sink(nullfile())
  on.exit(sink())
  for (name in all.vars(expression)) get0(name)  # fits are made before the clock starts
  runs <- 1
  repeat {  # the clock counts milliseconds, so quick calls go in batches
    start <- processor_time()
    for (each in seq_len(runs)) run()
    if ((spent <- processor_time() - start) > 0.03) return(spent / runs)
    runs <- runs * max(2, min(20, ceiling(0.035 / spent)))
  }
}
requests <- file("stdin", "r")
while (length(number <- readLines(requests, 1))) {
  writeLines(format(suppressMessages(time_call(statements[[as.integer(number) + 1]]$expression))))
  flush(stdout())
}
