# Writes a small source package of made-up data, and installs it with each compression.
# Usage: Rscript tests/datasets/record_packages.R
folder <- normalizePath("tests/datasets")
unlink(file.path(folder, c("source", "library")), recursive = TRUE)
dir.create(data <- file.path(folder, "source/trials/data"), recursive = TRUE)
dir.create(library <- file.path(folder, "library"))
setwd(data)

doses <- data.frame(arm = factor(c("low", "high", NA), c("low", "high", "unused")), n = 1:3, y = c(0.1, NA, 3),
                    grade = ordered(c("b", "a", "b"), c("b", "a")), note = c("\u00e9", NA, "NA"), row.names = c("p", "q", "r"))
save(doses, file = "doses.rda", compress = "xz")
numbered <- data.frame(x = c(5, 6), row.names = c("1", "2"))
gaps <- data.frame(x = c(5, 6, 7))[-2, , drop = FALSE]
tibble <- structure(data.frame(x = 1:2), class = c("tbl_df", "tbl", "data.frame"))
grouped <- structure(data.frame(x = 1:2), class = c("nfnGroupedData", "groupedData", "data.frame"),
                     formula = local(x ~ 1 | g), FUN = function(x) max(x))
save(numbered, gaps, tibble, grouped, file = "frames.RData", compress = "bzip2")
lengths <- c(2.5, 4)
shapes <- c(a = 1L, b = 2L)
sales <- ts(1:3, start = c(2001, 4), frequency = 4)
cells <- matrix(1:4, 2, dimnames = list(c("r", "s"), c("u", "v")))
counts <- table(g = c("a", "a", "b"), h = c("x", "y", "y"))
save(lengths, shapes, sales, cells, counts, file = "shapes.rda")
writeLines(c("plot;net yield", "b;1.5", "a;2"), "semicolons.csv")
writeLines(c("plot yield", "r1 b 1.5", "r2 a 2"), "spaces.tab")
writeLines(c("plot yield", "b 1.5", "a 2"), packed <- gzfile("packed.txt.gz")); close(packed)

for (compression in c("gzip", "bzip2", "xz", "none")) {
  dir.create(copy <- file.path(tempdir(), compression)); file.copy(data, copy, recursive = TRUE)
  name <- paste0("lazy.", compression)
  write.dcf(list(Package = name, Version = "1.0", LazyData = "true"), file.path(copy, "DESCRIPTION"))
  file.create(file.path(copy, "NAMESPACE"))
  system2(file.path(R.home("bin"), "R"), c("CMD INSTALL -l", tempdir(), paste0("--data-compress=", compression), copy))
  dir.create(file.path(library, name))
  file.copy(c(file.path(copy, "DESCRIPTION"), file.path(tempdir(), name, "data")), file.path(library, name), recursive = TRUE)
}
