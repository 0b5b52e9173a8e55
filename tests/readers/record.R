# Records what R reads from some texts. Usage: Rscript record.R, in this folder.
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
  case("read.csv", 'a, "b, c"\n1, "Lee, Ann"\n2,"x" \n3,"Big" Joe\n4, " p " \n5,\t"two\nlines"\n"6","a\\"'),
  case("read.csv", 'a,b\n1, "Lee, Ann"\n2,"x" \n3," y "\n4, z \n5," NA"', strip.white = TRUE),
  case("read.csv", "a,b\n-999,-999\n1,x", na.strings = -999),
  case("read.table", "a,b\n1,'x, y'\n2,'it''s'", sep = ",", header = TRUE),
  case("read.table", 'a b\n1 "x\ny"\n2 z\u00a0z', header = TRUE),
  case("read.table", "a b\n7 1.5 2\n3 NA 4"),
  case("read.table", '"a" "b"\n"7" 1.5 "x y"\n"3" NA "z"'),
  case("read.table", "\ta\tb\nu\t1\t2\nv\t3\t4"),
  case("read.csv2", "a;b;c\n1,5;x,y;1.5\n-2;z;2"),
  case("read.delim", "a\tb c\n1\tx y\n\t\n3\tz"),
  case("read.table", "a b\nr1 1 'x y'\n# c\n  r2\t3   z # d"),
  case("read.table", "a b\n1 2"),
  case("read.table", '\na b\n1 "x \\"y\\" z"\nNA ""\n3 it\'s\n4 é', header = TRUE),
  case("read.table", "1 2 3\n4 5", fill = TRUE),
  case("read.table", "a,b\n1,'x'\n2,\"y\"", sep = ",", header = TRUE))
jsonlite::write_json(cases, "files/expected.json", auto_unbox = TRUE, digits = NA, na = "null", null = "null")
