# R's side of speed.py. Prints the least seconds of a call and its summary's text, by the clock and by the processor.
args <- commandArgs(trailingOnly = TRUE)
names <- strsplit(args[2], ",")[[1]]
rows <- as.integer(args[3])
d <- as.data.frame(matrix(readBin(args[1], "double", rows * length(names)), rows, dimnames = list(NULL, names)))
for (name in c("worker", "firm", "year", "k")) d[[name]] <- as.integer(d[[name]])
call <- str2lang(args[4])
package <- switch(as.character(call[[1]]), ivreg = "ivreg", plm = "plm", "fixest")
suppressMessages(library(package, character.only = TRUE))
if (package == "fixest") { setFixest_nthreads(as.integer(Sys.getenv("OMP_NUM_THREADS"))); setFixest_notes(FALSE) }
batch <- if (rows < 1000) 20 else 1
times <- replicate(as.integer(args[5]), {
  spent <- system.time(for (i in seq_len(batch)) capture.output(print(summary(eval(call)))))
  c(spent[["elapsed"]], spent[["user.self"]] + spent[["sys.self"]]) / batch
})
cat(apply(times, 1, min), "\n")
