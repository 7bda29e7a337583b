"""Programs that the tests run on several ranks at once."""
