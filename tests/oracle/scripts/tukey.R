# Tukey's adjusted differences against emmeans, and against TukeyHSD where the design is balanced.
r_only(adjusted <- function(fit, by) {
  found <- summary(pairs(emmeans::emmeans(fit, by), reverse = TRUE), infer = TRUE)
  size <- (1 + sqrt(1 + 8 * nrow(found))) / 2
  places <- which(upper.tri(diag(size)), arr.ind = TRUE)
  unname(as.matrix(found[order(places[, 1], places[, 2]), c("estimate", "lower.CL", "upper.CL", "p.value")]))
})
tolerance(1e-4)
python("TukeyHSD(aov('mpg ~ wt + factor(cyl)', mtcars)).to_frame().to_numpy()", adjusted(lm(mpg ~ wt + factor(cyl), mtcars), "cyl"))
python("TukeyHSD(aov('mpg ~ factor(cyl) * wt', mtcars)).to_frame().to_numpy()", adjusted(lm(mpg ~ factor(cyl) * wt, mtcars), "cyl"))
python("unbalanced = TukeyHSD(aov('mpg ~ factor(cyl) * factor(am) + hp', mtcars))")
r_only(unbalanced <- lm(mpg ~ factor(cyl) * factor(am) + hp, mtcars))
python("unbalanced['factor(cyl)'].to_numpy()", adjusted(unbalanced, "cyl"))
python("unbalanced['factor(cyl):factor(am)'].to_numpy()", adjusted(unbalanced, c("cyl", "am")))
python("TukeyHSD(aov('uptake ~ Type / Plant', CO2), 'Type').Type", TukeyHSD(aov(uptake ~ Type / Plant, CO2), "Type")$Type)
python("TukeyHSD(aov('yield ~ block + N * P * K', npk), 'N:P')['N:P']", TukeyHSD(aov(yield ~ block + N * P * K, npk), "N:P")[[1]])
