# Records what R reads from some texts, and writes files in R's own formats. Usage: Rscript record.R, in this folder.
case <- function(reader, text, ...) {
  table <- get(reader)(text = text, ...)
  columns <- Map(function(v, name) list(name = name, class = class(v)[1], levels = I(levels(v)), values = I(as.vector(
    if (inherits(v, "Date")) format(v) else v))), table, names(table))
  list(reader = reader, text = text, options = list(...), rows = I(rownames(table)), columns = unname(columns))
}
I <- function(x) base::I(x %||% character())
cases <- list(
  case("read.csv", "plan,y\nNone,1\nnull,2\nN/A,NA\nnan,\n,5\nNA,6"),
  case("read.csv", "a,b,c,d,e,f\nT,true,TRUE, 1,,1e3\nF,false,NA,2 ,,-.5"),
  case("read.csv", 'a,b,c,d\n"NA",,"1", x\nx,y,"",\n"say ""so""","two\nlines",3, "z"'),
  case("read.csv", "net pay,1st,_x,.1,,if,é€,net pay,net.pay,x²\n1,2,3,4,5,6,7,8,9,10"),
  case("read.csv", "net pay,,net pay\n1,2,3", check.names = FALSE),
  case("read.csv", '"","y"\n"3",1.5\n"7",2'),
  case("read.csv", '"","y"\n"3",1.5\n"7",2', row.names = 1),
  case("read.csv", "y,id\n1,u\n2,v", row.names = "id"),
  case("read.csv", "a,b\nr1,1,2\nr2,3,4"),
  case("read.csv", "a,b\nr,1,2\nr,3,4", row.names = NULL),
  case("read.csv", " a , b,c\r\n1,2\r\n\r\n,,\r\n3,4,5\r\n"),
  case("read.csv", "a,b,c,d\n007,1_000,3000000000,1L\n010,2,1,2L"),
  case("read.csv", "a,b,c\n1,-99,NA\n?,-99.0,x", na.strings = c("?", "-99")),
  case("read.csv", "g,h\nb, x\nA,x \na,\nNA,y", stringsAsFactors = TRUE, strip.white = TRUE),
  case("read.csv", "g,y\nb,1\na,2", as.is = FALSE),
  case("read.csv", "a,b,c,d,e,f\n01,10,2020-01-31,x,true,1\n02,9,NA,y,F,2",
       colClasses = c("character", "factor", "Date", "NULL", "logical", "numeric")),
  case("read.csv", "a,b\n01,10\n02,9", colClasses = list(a = "character")),
  case("read.csv", "title\n\n1,2\n3,4\n5,x", header = FALSE, skip = 2, nrows = 2, col.names = c("u v", "w")),
  case("read.csv", '# note\na,b\n1,"x # y"# z\n2,it\'s', comment.char = "#"),
  case("read.csv", 'a,b\n1,"x\n2,y', quote = ""),
  case("read.csv", "a,b\n"),
  case("read.csv2", "a;b;c\n1,5;x,y;1.5\n-2;z;2"),
  case("read.delim", "a\tb c\n1\tx y\n\t\n3\tz"),
  case("read.table", "a b\nr1 1 'x y'\n# c\n  r2\t3   z # d"),
  case("read.table", "a b\n1 2"),
  case("read.table", '\na b\n1 "x \\"y\\" z"\nNA ""\n3 it\'s\n4 é', header = TRUE),
  case("read.table", "1 2 3\n4 5", fill = TRUE),
  case("read.table", "a,b\n1,'x'\n2,\"y\"", sep = ",", header = TRUE))
jsonlite::write_json(cases, "files/expected.json", auto_unbox = TRUE, digits = NA, na = "null", null = "null")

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
