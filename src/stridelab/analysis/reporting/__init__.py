"""Those figures as an HTML report, and as charts and tables for a paper."""
