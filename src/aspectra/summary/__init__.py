"""The one aggregation behind the terminal's summary, the workbook and the report.

`totals.summarise` takes results once and keeps a compact `ledger` of them. A `catalogue` merges
their spellings into headings, `counts` counts any part of the reviews under those headings, and
`findings`, `ratings` and `comparisons` say what the counts mean.
"""
