"""Seeded random programs in base R. Many of their statements are errors in R, and record.py drops those."""

import random
import re

_HOLE = re.compile(r"\b[NLSGIMDH]\b")

PRELUDE = """a <- c(2.5, -1, NA, 4, 0, 7)
b <- c(p = 3, q = 1, r = 2)
k <- 1:6
n <- 2
z <- c(TRUE, FALSE, NA, TRUE, TRUE, FALSE)
s <- c("b", "a", "B", "c", "a", NA)
g <- factor(c("lo", "hi", "mid", "hi", "lo", "lo"), levels = c("lo", "mid", "hi"))
m <- matrix(c(4, 1, 2, 3, 5, 9), 3)
w <- matrix(c(2, 1, 0, 1, 3, 1, 0, 1, 4), 3, dimnames = list(c("p", "q", "r"), c("u", "v", "x")))
d <- data.frame(u = c(1, 5, 3, NA, 2, 8), v = 6:1, g = g)
e <- data.frame(g = c("hi", "lo", "new"), x = c(10, 20, 30))
h <- list(u = 1:3, value = 2.5, s = "t")
fit <- lm(u ~ v, d)"""

# Each sort of expression, by its forms. A capital letter stands for an expression of that sort.
FORMS = {
    "N": """a|b|k|n|d$u|d$v|h$u|h$val|round(resid(fit), 3) + 1|round(coef(fit), 3)|round(fitted(fit), 3)|e$x|3|-2|0.5
        |c(1, -1)|2:4|N + N|N - N|N * N|N / N|(N)^2|N %% 3|N %/% 2|-N|2^N|(N)[I]|(N)[L]|(N)[[1]]|M[I, I]|M[I]
        |M[, 1]|M[2, ]|D[[2]]|D[I, 2]|D$v|D[, "v"]|c(N, N)|c(top = N, N)|sum(N)|sum(L)|sum(N, na.rm = TRUE)
        |mean(N)|mean(L, na.rm = TRUE)|max(N, N)|min(N, na.rm = TRUE)|range(N)|prod(N)|length(N)|length(D)
        |length(M)|nrow(D)|ncol(M)|dim(D)|rev(N)|sort(N)|sort(N, decreasing = TRUE)|order(N)|order(G, -N)|rank(N)
        |which(L)|which.max(N)|which.min(N)|cumsum(N)|cummax(N)|diff(N)|unique(N)|head(N, 2)|tail(N, -1)
        |round(N, 1)|abs(N)|sqrt(abs(N))|exp(N / 9)|floor(N)|ifelse(L, N, N)|pmin(N, N)|pmax(N, 1)|as.numeric(G)
        |as.numeric(L)|as.integer(N)|as.vector(M)|rep(N, 2)|rep(N, each = 2)|seq_along(N)|seq_len(n)|match(N, N)
        |match(S, S)|rowSums(M)|colMeans(M)|diag(M)|apply(M, 1, sum)|apply(M, 2, function(y) y[1] * 2)
        |sapply(N, function(y) y + 1)|sapply(D, length)|unlist(H)|L + L|L * N|tapply(d$u, G, mean)|table(G)
        |table(S)|table(N)|with(D, v * n)|nlevels(G)|median(N)|sd(N)|var(N)|setdiff(N, N)|nchar(S)
        |mapply(function(p, q) p - q, N, N)|ave(d$v, G)|unname(N)|sapply(H, length)|drop(M %*% N)
        |if (n > 1) N else N|union(N, N)""",
    "L": """z|TRUE|c(TRUE, FALSE)|N > N|N <= 2|N == N|N != 3|L & L|(L) | (L)|!(L)|is.na(N)|S == "a"|S < "b"
        |G == "lo"|G != G|N %in% N|S %in% S|G %in% c("lo", "mid")|any(L)|all(L)|any(L, na.rm = TRUE)
        |duplicated(N)|complete.cases(D)|(L)[I]|c(L, NA)|M > 2|xor(L, L)|is.finite(N)|is.na(D)|rev(L)
        |is.null(H$u)""",
    "S": """s|"q"|c("u", "v")|names(N)|names(D)|names(H)|rownames(D)|colnames(M)|rownames(M)|levels(G)
        |as.character(G)|(S)[I]|c(S, N)|paste(S, N)|paste0("x", N, collapse = "+")|sort(S)|unique(S)
        |ifelse(L, S, "no")|e$g|toupper(S)|rev(S)|sprintf("%.2f", N)""",
    "G": """g|d$g|factor(S)|factor(N)|(G)[I]|(G)[L]|droplevels(G)|relevel(G, "hi")|cut(N, c(-9, 1, 3, 99))|rev(G)
        |sort(G)|c(G, G)|unique(G)|rep(G, 2)|factor(L)|D$g""",
    "I": """1|2|n|-1|-n|c(1, 3)|c(2, 2, 1)|-c(1, 2)|2:3|0|8|c(1, NA)|L|c(TRUE, FALSE)|"q"|c("r", "p")|"v"
        |which(L)|order(N)|G|n - 1|1.9""",
    "M": """m|w|t(M)|t(N)|M %*% M|M %*% N|N %*% M|(M * N)|(N - M)|(M + M)|(M / 2)|M[I, ]|M[, I]
        |M[I, I, drop = FALSE]|cbind(M, N)|cbind(N, b, top = N)|rbind(M, N)|rbind(b, N)|crossprod(M)|solve(w)
        |diag(N)|outer(N, N)|matrix(N, 2)|matrix(N, ncol = 3, byrow = TRUE)|as.matrix(D[1:2])|apply(M, 1, range)
        |sapply(1:2, function(y) y * N)|sweep(M, 2, colMeans(M))|table(G, L)|ifelse(M > 2, M, 0)|round(M / 3, 2)
        |confint(fit)|coef(summary(fit))|vcov(fit)|head(M, 2)|do.call(rbind, list(N, N))|prop.table(M, 1)
        |scale(w)""",
    "D": """d|e|D[I, ]|D[L, ]|D[, c(1, 2)]|D[I]|D[, -1]|subset(D, v > 2)|subset(D, u < 4, c(v, u))
        |subset(D, select = -u)|head(D, 3)|transform(D, y = v * 2, u = N)|within(D, { y <- v + n; t <- y * 2 })
        |merge(D, e)|merge(e, D, all = TRUE)|cbind(D, y = N)|rbind(D, D)|data.frame(v = N, y = N)|data.frame(M)
        |data.frame(k, S)|as.data.frame(M)|na.omit(D)|D[order(D$v), ]|unique(D)|(D[1:2] * N)
        |aggregate(v ~ g, D, sum)|split(D, D$g)[[1]]|do.call(rbind, split(D, D$g))|as.data.frame(table(G))
        |anova(fit)[1:2]""",
    "H": """h|list(N, N)|list(u = N, v = M)|H[I]|c(H, y = N)|lapply(H, length)|lapply(N, function(y) y * 2)
        |split(N, G)|as.list(N)|rev(H)""",
}
VARIABLES = {"N": "abk", "L": "z", "S": "s", "G": "g", "M": "mw", "D": "de", "H": "h"}
CHANGES = {
    "N": """@[I] <- N|@[L] <- 0|@[[2]] <- 9|names(@) <- S|@[I] <- S|for (i in 1:3) @[i] <- @[i] + i
        |for (y in N) @ <- @ + y""",
    "L": """@[I] <- L|@[I] <- NA|@[2] <- 5""",
    "S": """@[I] <- S|@[L] <- N""",
    "G": '@[I] <- "hi"|@[2] <- "other"|levels(@) <- c("x", "y", "x")|levels(@)[2] <- "two"|@[L] <- NA',
    "M": """@[I, I] <- N|@[I, ] <- 0|@[, I] <- N|@[L] <- NA|@[I] <- N|colnames(@) <- S|rownames(@) <- NULL
        |diag(@) <- 0""",
    "D": """@$y <- N|@$v[I] <- N|@[I, "v"] <- N|@[I, 2] <- NA|@[["y"]] <- G|@$u <- NULL|names(@)[2] <- "y"
        |@[I, ] <- D[1, ]|@[is.na(@)] <- 0|@[, c(1, 2)] <- lapply(@[, c(1, 2)], rev)|rownames(@) <- NULL
        |@$y[L] <- 1|@[L, "y"] <- S""",
    "H": """@$y <- N|@[[2]] <- M|@$u[I] <- 0|@$u <- NULL|@[[5]] <- 1|@[I] <- list(N)|names(@)[1] <- 'y'""",
}


def _choices(forms):
    return [each.strip() for each in forms.replace(" | ", " OR ").split("|")]


def _filled(form, rng, depth):
    def expression(match):
        forms = _choices(FORMS[match[0]])
        plain = [each for each in forms if not _HOLE.search(each)]
        text = _filled(rng.choice(plain if depth <= 0 or rng.random() < 0.25 else forms), rng, depth - 1)
        return text if re.fullmatch(r"[\w$.]+", text) or match[0] == "I" else f"({text})"

    return _HOLE.sub(expression, form).replace(" OR ", " | ")


def program(rng):
    """A few statements, each with the variable that it sets."""
    statements = []
    for number in range(5):
        sort = rng.choice("NNNLSGMMDDH")
        variable = rng.choice(VARIABLES[sort])
        if rng.random() < 0.35:
            statements.append((variable, _filled(rng.choice(_choices(CHANGES[sort])), rng, 1).replace("@", variable)))
        else:
            variable = variable if rng.random() < 0.3 else f"r{number}"
            statements.append(
                (variable, f"{variable} <- {_filled(rng.choice(_choices(FORMS[sort])), rng, rng.choice([0, 1, 1, 2]))}")
            )
    return statements


def programs(seed, count):
    rng = random.Random(seed)
    return [program(rng) for _ in range(count)]
