# Tables of counts and proportions.
given(poll, local({
  set.seed(4); n <- 60
  d <- data.frame(party = sample(c("red", "Blue", "green"), n, TRUE), age = sample(c(20, 40, 60, 100), n, TRUE),
                  before = runif(n) < 0.4, after = runif(n) < 0.6, later = sample(c("red", "Blue", "green"), n, TRUE))
  d$party[4] <- NA; d$after[9] <- NA
  d
}))
given(square, data.frame(yes = c(12, 5), no = c(7, 9)))
given(sparse, data.frame(a = c(1, 2, 0, 1, 0), b = c(2, 0, 1, 1, 1), c = c(2, 0, 1, 2, 1), d = c(1, 2, 1, 0, 1), e = c(0, 0, 7, 0, 0), f = c(1, 0, 3, 1, 0), g = 0))
given(lopsided, data.frame(a = c(30, 2, 1), b = c(3, 25, 4), c = c(0, 6, 41)))
r_only({ square <- as.matrix(square); lopsided <- as.matrix(lopsided) })
chisq.test(poll$party, poll$age)
chisq.test(poll$before, poll$after)
chisq.test(poll$before, poll$after, correct = FALSE)
chisq.test(square)
chisq.test(poll$party, poll$age)$expected
chisq.test(poll$party, poll$age)$stdres
chisq.test(poll$party, poll$age)$residuals
chisq.test(c(A = 20, B = 15, C = 25), p = c(2, 3, 5), rescale.p = TRUE)$stdres
chisq.test(c(20, 15, 25))
printed("chisq_test([[5, 5], [5, 5]])", chisq.test(matrix(5, 2, 2)))
printed("chisq_test([[5, 5], [5, 6]])", chisq.test(matrix(c(5, 5, 5, 6), 2)))
chisq.test(lopsided, simulate.p.value = TRUE)
chisq.test(c(90, 2, 3), simulate.p.value = TRUE, B = 1e5)
refused("chisq_test([3, 4], p=[0.5, 0.6])", "rescale_p")
refused("chisq_test(sparse)", "zero")
fisher.test(poll$party, poll$age)
fisher.test(poll$party, poll$before)$p.value
fisher.test(sparse)$p.value
fisher.test(lopsided, workspace = 2e6)$p.value
fisher.test(lopsided, simulate.p.value = TRUE)
mcnemar.test(square)
mcnemar.test(poll$before, poll$after, correct = FALSE)
mcnemar.test(poll$party, poll$later)
prop.test(square)
prop.test(10, 20)
prop.test(c(8, 8), c(20, 20))
prop.test(c(8, 9), c(20, 21))$conf.int
prop.test(c(3, 8), c(20, 20), p = c(0.2, 0.38))
prop.test(c(3, 8, NA, 9), c(20, 20, 5, 30))
prop.test(c(3, 8, 9), c(20, 20, 30), c(0.1, 0.5, 0.3))
binom.test(c(682, 243), p = 3 / 4)
fisher.test(square)$p.value
fisher.test(poll$before, poll$after, or = 2.5)$p.value
prop.test(7, 20, 0.6, conf.level = 0.9)
prop.test(0, 12)
prop.test(12, 12, correct = FALSE)
prop.test(c(15, 25), c(50, 45))
prop.test(c(10, 0), c(10, 4), correct = FALSE)
binom.test(7, 20, 0.2)
binom.test(0, 9, conf.level = 0.8)
binom.test(9, 9, 0.7)
fisher.test(square, alternative = "less")$p.value
fisher.test(poll$before, poll$after, or = 2.5, alternative = "less")$p.value
prop.test(7, 20, 0.6, alternative = "less", conf.level = 0.9)
prop.test(0, 12, alternative = "less")
prop.test(12, 12, alternative = "less", correct = FALSE)
prop.test(c(15, 25), c(50, 45), alternative = "less")
prop.test(c(10, 0), c(10, 4), alternative = "less", correct = FALSE)
binom.test(7, 20, 0.2, alternative = "less")
binom.test(0, 9, alternative = "less", conf.level = 0.8)
binom.test(9, 9, 0.7, alternative = "less")
fisher.test(square, alternative = "g")$p.value
fisher.test(poll$before, poll$after, or = 2.5, alternative = "g")$p.value
prop.test(7, 20, 0.6, alternative = "g", conf.level = 0.9)
prop.test(0, 12, alternative = "g")
prop.test(12, 12, alternative = "g", correct = FALSE)
prop.test(c(15, 25), c(50, 45), alternative = "g")
prop.test(c(10, 0), c(10, 4), alternative = "g", correct = FALSE)
binom.test(7, 20, 0.2, alternative = "g")
binom.test(0, 9, alternative = "g", conf.level = 0.8)
binom.test(9, 9, 0.7, alternative = "g")

# R finds the odds ratio and its bounds to three or four digits.
tolerance(1e-3)
fisher.test(square)$estimate
fisher.test(square)$conf.int
fisher.test(square, alternative = "less", conf.level = 0.9)$conf.int
fisher.test(poll$before, poll$after, alternative = "greater")$conf.int
printed("fisher_test([[3, 4], [0, 0]])", fisher.test(matrix(c(3, 0, 4, 0), 2)))
