"""Result files: a row for each trial, written, read back, and resumed. Start with `columns`, the format.

columns       the columns, and how a job and its rules become cells
write, load   results as CSV or Parquet; `load` also reads Theseus's files
migrations    what files of earlier formats lack
journal       an unfinished run, and whether it may be resumed
theseus       the files of the reference simulator
csv_table     any CSV table, as people and spreadsheets save it
json_lines    files of JSON objects, for data sets and quizzes
outputs       which files a command may write

Only `load` imports pandas as it is imported, since a run that writes its results does without it.
"""
