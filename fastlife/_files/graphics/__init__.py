"""Drawing a pattern, as a picture or an animation."""
