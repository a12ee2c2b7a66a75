"""Recorded games, decision by decision. Start with `replay`, and then `judge`.

replay      a row of results as a game that can be played again, with the belief that its agent could have had
judge       an action's regret on that belief, and advice
grading     every decision's regret and blunders
lapses      a loop, a gold left lying or an early stop, which lose a game over many steps
reasons     what an action risked and what else was open, in words
mistakes    the few costliest decisions and lapses
datasets    a row for each decision, to learn from
frames      a game as pictures and words, for reports and GIFs
"""
