import unittest


def main():
    import test_lib

    test_lib.TestClip("test_clip").debug()
    return 1.0
