"""Array work that has been put off: how it is recorded, made into a graph, and done."""
