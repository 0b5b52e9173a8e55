"""Mixed models as nlme has them: nested groups, and errors that are correlated or differ in variance."""
