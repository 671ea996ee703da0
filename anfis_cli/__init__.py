"""The `anfis` command: tables in, reports and plots out."""
