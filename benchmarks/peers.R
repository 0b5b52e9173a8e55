# R's side of speed.py. Usage: Rscript peers.R TOOL WORKLOAD FORMULA FOLDER; prints seconds and megabytes.
args <- commandArgs(trailingOnly = TRUE)
tool <- args[1]; workload <- args[2]; model <- as.formula(args[3]); folder <- args[4]
read_column <- function(path) if (endsWith(path, ".txt")) readLines(path) else readBin(path, "double", file.size(path) / 8)
paths <- list.files(folder, full.names = TRUE)
d <- as.data.frame(setNames(lapply(paths, read_column), sub("[.].*", "", basename(paths))))
if (tool == "fixest") fixest::setFixest_nthreads(parallel::detectCores())

fit_model <- function() switch(paste(tool, workload),
  "R logistic" = glm(model, binomial, d),
  "fixest logistic" = fixest::feglm(model, d, family = "binomial", vcov = "iid"),
  if (tool == "fixest") fixest::feols(model, d, vcov = "iid") else lm(model, d))
summary_text <- function(fit) capture.output(print(summary(fit)))
if (workload == "predict") { fit <- fit_model(); new <- head(d, 500000) }

job <- switch(workload,
  small = function() { fit <- fit_model(); summary_text(fit); predict(fit, data.frame(a = "a001"), interval = "prediction") },
  predict = function() predict(fit, new, interval = "prediction"),
  quantile = function() coef(quantreg::rq(model, 0.5, d, method = "fn")),
  gls = function() summary_text(nlme::gls(model, d, nlme::corCompSymm(form = ~ 1 | h))),
  manova = function() summary_text(manova(update(model, cbind(y, x11, x12) ~ .), d)),
  loess = function() capture.output(loess(model, d)),
  lasso = function() coef(glmnet::cv.glmnet(model.matrix(model, d)[, -1], d$y)),
  bootstrap = function() apply(boot::boot(d, function(d, rows) coef(lm(model, d[rows, ])), 2000)$t, 2, quantile, c(0.025, 0.975)),
  function() summary_text(fit_model()))

megabytes <- function(field) as.numeric(gsub("\\D", "", grep(field, readLines("/proc/self/status"), value = TRUE))) / 1024
invisible(gc())
cat("5", file = "/proc/self/clear_refs")
before <- megabytes("VmRSS"); times <- c(); peak <- NULL
while (length(times) < 2 || sum(times[-1]) < 4) {
  start <- Sys.time()
  job()
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  if (is.null(peak)) peak <- megabytes("VmHWM") - before
}
cat(median(times[-1]), peak, "\n")
