"""The experiments of the two papers, each with `reproduce(out)`."""
