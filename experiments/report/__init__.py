"""One HTML page about some results, which needs no other file. Start with `page`.

page        gathers what page.html shows; page.js steps through its replays
lessons     chooses the trials to replay
templates   fills a template: page.html, or a marking's student.html and class.html
"""
