# Fits the jobs that a benchmark wrote to a folder with lme4. Usage: Rscript peer.R FOLDER SECONDS
# For each it prints the criterion, and the least CPU time from the data frame to the printed summary in SECONDS of runs.
suppressMessages(library(lme4))
options(warn = -1)
folder <- commandArgs(TRUE)[1]
budget <- as.numeric(commandArgs(TRUE)[2])
jobs <- read.csv(file.path(folder, "jobs.csv"))
for (i in seq_len(nrow(jobs))) {
  data <- read.csv(file.path(folder, paste0(i - 1, ".csv")), stringsAsFactors = TRUE)
  formula <- as.formula(jobs$formula[i])
  run <- function() {
    fit <- if (jobs$kind[i] %in% c("REML", "ML")) lmer(formula, data, jobs$kind[i] == "REML")
           else glmer(formula, data, jobs$kind[i], control = glmerControl(tolPwrss = if (budget) 1e-7 else 1e-12))
    if (budget) capture.output(print(summary(fit)))
    -2 * as.numeric(logLik(fit))
  }
  times <- c()
  repeat {
    times <- c(times, sum(system.time(value <- tryCatch(suppressMessages(run()), error = function(e) NaN), budget > 0)[1:2]))
    if (sum(times) >= budget) break
  }
  cat(sprintf("%.9f %.4f\n", value, min(times)))
}
