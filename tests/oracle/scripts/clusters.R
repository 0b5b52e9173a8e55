# CR2 with Bell and McCaffrey's df and the HTZ test. A weighted fit is that of its rows times the roots of the weights.
library(clubSandwich)
r_only(tested <- function(fit, g) unname(as.matrix(coef_test(fit, "CR2", cluster = g)[c("SE", "df_Satt", "p_Satt")])))
r_only(joint <- function(fit, g, which) Wald_test(fit, constrain_zero(which), "CR2", cluster = g, test = "HTZ"))
python("tested = lambda fit, g: fit.summary(vcov=g).coefficients.to_numpy()[:, [1, 2, 4]]")

chicks <- lm(weight ~ Time * Diet, ChickWeight)
python("tested(chicks, '~ Chick')", tested(chicks, ChickWeight$Chick))
python("chicks.confint(vcov='~ Chick').to_numpy()", unname(as.matrix(conf_int(chicks, "CR2", cluster = ChickWeight$Chick)[c("CI_L", "CI_U")])))
python("chicks.summary(vcov='~ Chick').fstatistic.to_numpy()", unname(unlist(joint(chicks, ChickWeight$Chick, 2:8)[c("Fstat", "df_num", "df_denom")])))
python("fp.partial_anova(chicks, vcov='~ Chick')['Pr(>F)']['Time:Diet']", joint(chicks, ChickWeight$Chick, 6:8)$p_val)
python("fp.wald_test(chicks, 'Time:Diet', vcov='~ Chick')['Pr(>F)']['2']", joint(chicks, ChickWeight$Chick, 6:8)$p_val)

few <- lm(mpg ~ wt + hp + qsec + drat + disp + am, mtcars)
python("tested(few, '~ carb')", tested(few, mtcars$carb))
python("fp.linear_hypothesis(few, ['wt', 'qsec'], vcov='~ carb')['Pr(>F)']['2']", joint(few, mtcars$carb, c(2, 4))$p_val)

effects <- lm(Ozone ~ Wind + Temp + factor(Month), airquality)
r_only(months <- airquality$Month[!is.na(airquality$Ozone)])
python("tested(effects, '~ Month')[1:3]", tested(effects, months)[2:3, ])
python("fp.linear_hypothesis(effects, ['Wind', 'Temp'], vcov='~ Month')['Pr(>F)']['2']", joint(effects, months, 2:3)$p_val)

weighted <- lm(mpg ~ wt + qsec, mtcars, weights = hp)
python("tested(weighted, '~ carb')", tested(lm(I(sqrt(hp) * mpg) ~ 0 + I(sqrt(hp) * cbind(1, wt, qsec)), mtcars), mtcars$carb))
