"""The families that glm and glmer share, and the forms that their responses take."""
