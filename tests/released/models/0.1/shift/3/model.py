def shift(x):
    return x << 3


def not_the_entry_point(x):
    return x
