"""Files. Start with `columns`, the result format.

write, load                                     results as CSV or Parquet
read_csv, cells                                 CSV as spreadsheets save it
journal, same_run                               an unfinished run, and whether it may be resumed
read_theseus, write_theseus, theseus_boards     the files of the reference simulator
pomdp_format                                    a game for outside solvers
"""
