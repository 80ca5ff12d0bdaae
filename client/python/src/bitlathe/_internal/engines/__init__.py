"""What runs a graph: the engine in this process, or a server."""
