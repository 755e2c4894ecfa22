"""The public analyses, a module to each of the paper's questions."""
