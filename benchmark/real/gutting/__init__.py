"""One module for the tests of each language, or family of languages."""
