"""The figures of runs as an HTML report, and as charts and tables for a paper."""
