def shift(x):
    return x << 1


def not_the_entry_point(x):
    return x
