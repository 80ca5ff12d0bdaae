def shift(x):
    return x << 2


def not_the_entry_point(x):
    return x
