"""Recorded games, decision by decision. Start with `replay`, and then `judge`.

replay      a row of results as a game that can be played again, with the belief that its agent could have had
judge       what each action was worth on that belief
grading     every decision's regret and blunders
mistakes    the few costliest decisions, with the reasons in words
datasets    a row for each decision, to learn from
frames      a game as pictures and words, for reports and GIFs
"""
