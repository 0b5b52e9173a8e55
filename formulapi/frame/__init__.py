"""The call, the recipe and the model frame."""
