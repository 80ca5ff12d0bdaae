"""Turns a NumPy function into a Graph message by running it on stand-ins for its arguments.

trace       runs the function, and collects the graph's inputs and outputs
rewrite     copies each function that it reaches, with hooks on calls and subscripts
dispatch    the hooks: which rule, if any, answers a call
array       Traced, the value that the function sees, and the memory that its views share
buffers     what it sees of bytes, an mmap or another buffer
selection   x[mask], which can only be worked on elementwise and stored under the same mask
rules       the table of rules, which are in views, buffers, indexing, ufuncs and movement
stand_ins   arrays without data, on which NumPy works out types, shapes and layouts
graph       the nodes
leaks       what the function leaves behind it
location    the line to blame
"""
