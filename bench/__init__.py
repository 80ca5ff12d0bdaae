"""The benchmark that scripts/bench runs, and the jobs that the tests share with it."""
