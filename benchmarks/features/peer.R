# R's side of speed.py. It attaches the packages, and then times each line of code that it is sent.
# Usage: Rscript peer.R FOLDER [PACKAGE ...]
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(for (package in arguments[-1]) library(package, character.only = TRUE))
options(warn = -1)
pdf(NULL)
source(file.path(arguments[1], "set_up.R"))

processor_time <- function() sum(proc.time()[1:2])
time_call <- function(expression) {
  run <- eval(call("function", NULL, expression), globalenv())
  sink(nullfile())
  on.exit(sink())
  for (name in all.vars(expression)) get0(name, globalenv())  # fits are made before the clock starts
  runs <- 1
  repeat {  # the clock counts milliseconds, so quick calls go in batches
    start <- processor_time()
    for (each in seq_len(runs)) run()
    if ((spent <- processor_time() - start) > 0.03) return(spent / runs)
    runs <- runs * max(2, min(20, ceiling(0.035 / spent)))
  }
}
requests <- file("stdin", "r")
while (length(line <- readLines(requests, 1))) {
  seconds <- try(suppressMessages(time_call(str2lang(str2lang(line)))))
  writeLines(format(if (is.numeric(seconds)) seconds else NaN))
  flush(stdout())
}
