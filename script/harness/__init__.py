"""The kinds of test that run_cases.py runs."""
