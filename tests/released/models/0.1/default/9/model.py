def add(x):
    return x + 9
