# Saves objects in R's own formats, and records what R sees in them. Usage: Rscript record_saved.R, in this folder.
# Needs data.table, tibble, lubridate, zoo, xts and jsonlite.
ny <- "America/New_York"
lt <- function(...) strptime(c(...), "%F %R", tz = ny)
ct <- function(zone) as.POSIXct(c(1591005600.25, NA, -1e10), tz = zone)
run_over <- lt("2020-01-31 10:00", NA, "2020-12-01 10:00")
run_over$mon <- run_over$mon + 1L
run_over$min <- 90L
winter <- as.POSIXlt(as.POSIXct("2020-11-01 05:30", tz = "UTC") + c(0, 3600, NA), tz = ny)
latin <- c("\x80 5", "Z\xfcrich", NA)
Encoding(latin) <- "latin1"
long <- function(...) structure(readBin(as.raw(c(...)), "double", 3, endian = "big"), class = "integer64")
options(scipen = 10)
wide <- as.character(c(1e5, 1e-7, 1e15))
options(scipen = 0)
vectors <- list(
  doubles = c(1.5, NA, -Inf), integers = c(.Machine$integer.max, NA, -3L), logicals = c(TRUE, NA, FALSE),
  text = c("é \"?\\?\n", NA, "NA"), blank = c("", " ", NA), latin = latin, raw = as.raw(c(0, 16, 255)),
  sequence = 3:1, long_sequence = 3e9:(3e9 + 2), sorted = sort(c(3, 1, 2)), sorted_text = sort(c("b", "a", "c")),
  from_integers = as.character(c(100000L, NA, -7L)), from_doubles = as.character(c(1e5, NA, 0.1 + 0.2)),
  from_extremes = as.character(c(NaN, -Inf, 1.234567890123457e17)), from_fractions = as.character(c(1 / 3, -0, 1e-4)),
  wide = wide, from_sequence = as.character(1:3),
  factor = factor(c("b", NA, "b"), c("b", "a")), ordered = ordered(c(2, 10, 2)), empty_factor = factor(c(NA, NA, NA)),
  integer_levels = as.factor(c(100000L, 200000L, NA)), as_is = I(factor(c("b", "a", "b"))),
  date = as.Date(c("2020-01-31", NA, "9999-12-31")), no_date = structure(c(NA, NA, NA), class = "Date"),
  idate = data.table::as.IDate(c("2020-01-31", NA, "1500-01-01")), itime = data.table::as.ITime(c("10:30", NA, "00:01")),
  weeks = as.difftime(c(1.5, NA, 30000), units = "weeks"), duration = lubridate::dhours(c(1, NA, 2)),
  hms = structure(c(1.5, NA, 3600), units = "secs", class = c("hms", "difftime")),
  utc = ct("UTC"), local = ct(""), paris = ct("Europe/Paris"), east = ct("GMT-2"), west = ct("<-0330>3:30"),
  fields = lt("2020-07-01 10:00", NA, "1960-02-29 23:59"), run_over = run_over, repeated_hour = winter,
  labelled = structure(c(1, 2, NA), labels = c(a = 1), class = c("haven_labelled", "vctrs_vctr", "double")),
  labelled_text = structure(c("m", NA, "f"), labels = c(a = "m"), class = c("haven_labelled", "vctrs_vctr", "character")))
table <- structure(vectors, class = "data.frame", row.names = c(NA, -3L))
saved <- function(x, name, ...) saveRDS(x, file.path("files", paste0(name, ".rds")), ...)
saved(table, "gzip")
saved(table, "bzip2", compress = "bzip2")
saved(table, "xz", compress = "xz")
saved(table, "version2", version = 2)
saved(table, "ascii", ascii = TRUE, compress = TRUE)
connection <- gzfile("files/hexadecimal.rds", "w")
invisible(serialize(table, connection, ascii = NA))
close(connection)
writeBin(serialize(table, NULL, xdr = FALSE), "files/native.rds")
seen <- function(x) {
  if (inherits(x, "POSIXt")) return(list(kind = "moment", values = as.numeric(x),
                                         clock = format(as.POSIXct(x)[1], "%F %R")))
  if (inherits(x, "Date")) return(list(kind = "date", values = format(x)))
  if (inherits(x, c("difftime", "ITime"))) return(list(kind = "duration", values = as.numeric(x, units = "secs")))
  if (is.factor(x)) return(list(kind = "factor", values = as.character(x), levels = I(levels(x)), ordered = is.ordered(x)))
  attributes(x) <- NULL
  if (is.character(x)) list(kind = "text", values = enc2utf8(x)) else list(kind = "number", values = sprintf("%.17g", as.numeric(x)))
}
jsonlite::write_json(lapply(vectors, seen), "files/saved.json", auto_unbox = TRUE, digits = NA, na = "null")

# Objects whose values are plain to see, in a workspace that also holds code. None of it may be R's own, which is GPL.
objects <- new.env()
evalq(envir = objects, {
  fit <- lm(mpg ~ wt, mtcars)
  formal <- setClass("Subject", list(age = "numeric"), where = globalenv())(age = 30)
  compiled <- compiler::cmpfun(function(x, ...) for (i in x) if (i > 1) print(function(y = 2) y))
  unforced <- (function(a, b) function(x) x + a)(1 + 2)
  base <- evalq(function(x) x, .BaseNamespaceEnv)
  packaged <- evalq(function(x) x, asNamespace("stats"))
  primitive <- sum
  model <- y ~ x
  place <- new.env()
  named <- c(a = 1, b = 2, a = 3)
  nested <- list(a = 1L, b = list("x", NULL), f = sum)
  partly <- list(1, a = 2, 3, a = 4)
  complex <- c(1 + 2i, NA)
  plain_matrix <- matrix(c(1:5, NA), 2)
  text_matrix <- matrix(c("a", NA, "c", "d"), 2, dimnames = list(NULL, c("u", "v")))
  cube <- array(1:12, c(2, 3, 2))
  counts <- table(cyl = mtcars$cyl, am = mtcars$am)
  one_way <- table(c("a", "b", "b"))
  titanic <- Titanic
  monthly <- window(AirPassengers, c(1949, 11), c(1950, 2))
  quarterly <- ts(cbind(u = 1:2, v = 3:4), start = c(2000, 4), frequency = 4)
  weekly <- ts(1:3, start = 2, frequency = 7)
  daily <- xts::xts(cbind(u = 1:2), as.Date("2020-01-01") + 0:1)
  by_month <- zoo::zoo(1:2, zoo::as.yearmon(2020 + 0:1 / 12))
  tibble <- tibble::tibble(x = 1:2, items = list(1:2, "a"), inner = tibble::tibble(p = 3:4, q = 5:6),
                           m = cbind(u = 7:8, v = 9:10), means = tapply(1:4, c(1, 1, 2, 2), mean))
  keyed <- data.table::data.table(k = c("b", "a"), y = 1:2, key = "k")
  twice <- data.frame(a = 1:2, b = 3:4, a = 5:6, check.names = FALSE)
  complete <- na.omit(data.frame(y = c(1, NA, 3)))
  top <- head(mtcars, 2)
  no_rows <- iris[0, ]
  with_na <- data.frame(y = c(1, 5, 3, 7), f = addNA(factor(c("a", NA, "a", NA))))
  ids <- long(0, 0x20, rep(0, 5), 1, 0x80, rep(0, 7), rep(0xff, 7), 0xfb)  # 2^53 + 1, NA and -5, as bit64 stores them
  spss <- structure(c(1, 9, 97, 2), na_values = 9, na_range = c(90, Inf), class = c("haven_labelled_spss", "haven_labelled"))
  coded <- data.frame(y = c(1, 3, 4, 6, 10, 12), g = gl(3, 2, labels = c("a", "b", "c")))
  coded$own <- coded$by_name <- coded$g
  contrasts(coded$g) <- contr.sum(3)
  contrasts(coded$by_name) <- "contr.helmert"
  contrasts(coded$own, 1) <- cbind(trend = c(-1, 0, 1))
  coefficients <- lapply(list(g = y ~ g, by_name = y ~ by_name, own = y ~ own, plain = y ~ factor(g),
                              releveled = y ~ relevel(g, "b")), function(f) coef(lm(f, coded)))
  coefficients$part <- suppressWarnings(coef(lm(y ~ g, coded[1:4, ])))
  period <- data.frame(wait = lubridate::hours(1:2))
  forever <- as.Date(Inf)
  skipped <- lt("2020-03-08 02:30")
})
save(list = ls(objects), envir = objects, file = "files/workspace.RData", compress = "xz")
many <- list2env(setNames(as.list(1:1500), paste0("v", 1:1500)))
save(list = ls(many), envir = many, file = "files/many.RData", ascii = TRUE, compress = "xz")
saved("Z\xfcrich", "unmarked", version = 2)
saved(structure(1:2, class = "score"), "unknown_class")

trial <- data.frame(y = c(1.5, NA, 3), count = c(1L, NA, 3L), flag = c(TRUE, NA, FALSE), word = c("é", NA, "NA"),
  arm = factor(c("b", NA, "b"), c("b", "a")), dose = ordered(c("low", "high", "low"), c("low", "high")),
  day = as.Date(c("2020-01-31", NA, "1960-02-01")), at = as.POSIXct(c("2020-01-31 10:00", NA, "2020-07-01 10:00"), tz = "Europe/Paris"),
  wait = as.difftime(c(30, NA, 90), units = "mins"))
trial$z <- scale(c(1, 2, 3))
saveRDS(trial, "files/trial.rds")
pilot.study <- structure(data.frame(x = 1:4)[c(4, 2), , drop = FALSE], class = c("tbl_df", "tbl", "data.frame"))
cells <- matrix(1:4, 2, dimnames = list(c("a", "b"), c("u", "v")))
.hidden <- 1
save(trial, pilot.study, cells, .hidden, file = "files/course.RData")
saveRDS(data.frame(arm = I(factor(c("b", "a"))), day = I(as.Date("2020-01-01") + 0:1)), "files/as_is.rds")
