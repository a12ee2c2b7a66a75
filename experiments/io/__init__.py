"""Result files: our own `columns` as CSV or Parquet, the `journal` of an unfinished run, and Theseus's."""
