"""The one aggregation behind the terminal summary and the workbook."""
