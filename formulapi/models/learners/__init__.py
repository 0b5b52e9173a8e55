"""Trees, forests, boosting and any scikit-learn regressor."""
